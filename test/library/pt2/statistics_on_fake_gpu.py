"""Usage: statistics_on_fake_gpu.py MODEL

CUDA's batch norm saves a mean and an inverse deviation for each channel in float32, whether it
trains or not. MODEL is saved_statistics.pt2, converted.
"""

import sys

import torch
import torchscript
from fake_gpu import FakeGpu, GpuTensor, held_in

# The mean and the variance are those of the batch.
batch, mean, variance = [[0.0, 0, 0], [2, 4, 8]], [1.0, 2, 4], [1.0, 4, 16]
inputs = [GpuTensor(torch.tensor(each).half()) for each in (batch, mean, variance)]
module = torchscript.load(sys.argv[1])
with torch.jit.optimized_execution(False), FakeGpu():
    results = module(*inputs)
for pair in held_in(results):
    assert [each.dtype for each in pair] == [torch.float32] * 2, pair
    assert [each.tolist() for each in pair] == [mean, [1, 0.5, 0.25]], pair
