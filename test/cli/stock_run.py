"""Usage: stock_run.py MODEL INPUT FOLDER METHOD... Saves each method's result as METHOD.npy."""

import sys

import numpy
import torch
import torchscript

model, x, folder, *methods = sys.argv[1:]
module = torchscript.load(model)
for method in methods:
    result = getattr(module, method)(torch.from_numpy(numpy.load(x)))
    numpy.save(f"{folder}/{method}.npy", result.detach().numpy())
