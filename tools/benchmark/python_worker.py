"""Usage: python_worker.py MODEL SHAPE [grad]

worker.cpp for a current PyTorch, whose headers need a newer C++, and for ONNX Runtime."""

import sys
import time
from typing import Any, Callable

import torch


def load_onnx(model: str) -> Callable[[torch.Tensor], Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    name = session.get_inputs()[0].name
    return lambda x: session.run(None, {name: x.numpy()})


def main(model: str, shape: str, *flags: str) -> None:
    torch.set_grad_enabled("grad" in flags)
    torch.manual_seed(0)
    example = torch.rand([int(size) for size in shape.split("x")])
    for request in sys.stdin:
        start = time.process_time()
        if request == "load\n":
            module = load_onnx(model) if model.endswith(".onnx") else torch.jit.load(model)
        else:
            module(example)
        print(time.process_time() - start, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
