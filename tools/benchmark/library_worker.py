"""Usage: library_worker.py MODEL NAME SHAPE [grad]

worker.cpp for a model with its operator library. NAME tells whether it is a .pt2."""

import sys
import time

import library_calls  # noqa: F401 (registers the operators)
import torch


def main(path: str, name: str, shape: str, *words: str) -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled("grad" in words)
    example = torch.rand([int(size) for size in shape.split("x")])
    for request in sys.stdin:
        start = time.process_time()
        if request == "load\n":
            with open(path, "rb") as file:
                is_pt2 = name.endswith(".pt2")
                model = torch.export.load(file).module() if is_pt2 else torch.jit.load(file)
        else:
            model(example)
        print(time.process_time() - start, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
