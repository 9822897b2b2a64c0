"""Usage: python_worker.py MODEL SHAPE

worker.cpp's "run" for a current PyTorch, whose headers need a newer C++."""

import sys
import time

import torch


def main(model: str, shape: str) -> None:
    module = torch.jit.load(model)
    image = torch.rand([int(size) for size in shape.split("x")])
    with torch.no_grad():
        for _ in sys.stdin:
            start = time.process_time()
            module(image)
            print(time.process_time() - start, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
