"""Usage: onnx_worker.py MODEL SHAPE

worker.cpp for ONNX Runtime."""

import sys
import time

import numpy
import onnxruntime


def main(model: str, shape: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    example = numpy.random.default_rng(0).random(list(map(int, shape.split("x"))), numpy.float32)
    for request in sys.stdin:
        start = time.process_time()
        if request == "load\n":
            session = onnxruntime.InferenceSession(model, options)
            inputs = {session.get_inputs()[0].name: example}
        else:
            session.run(None, inputs)
        print(time.process_time() - start, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
