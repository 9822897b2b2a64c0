"""Usage: run_moved.py INPUT MODEL...

Runs archives that were converted for a GPU on the fake one, and saves their outputs in MODEL.out.
"""

import sys
from pathlib import Path

import numpy
import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "conformance"))
from fake_gpu import FakeGpu
from fake_gpu_archives import run_archive
from tensors import flatten

if __name__ == "__main__":
    for model in sys.argv[2:]:
        given = torch.from_numpy(numpy.load(sys.argv[1]))
        outputs = flatten(run_archive(FakeGpu(), model, given))
        Path(f"{model}.out").mkdir()
        for index, output in enumerate(outputs):
            numpy.save(f"{model}.out/{index:02}.npy", output.detach().numpy())
