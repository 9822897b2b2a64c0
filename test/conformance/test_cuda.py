"""The backports on a GPU, against the PyTorch of $COMPAT_CUDA_PYTHON (default: python3)."""

import os
import shutil
import subprocess

import pytest
from converting import BACKPORTS, convert_cases
from exports import HERE, sample
from running import runtime_under_test

PYTHON = os.environ.get("COMPAT_CUDA_PYTHON", "python3")


def test_backports_in_float_and_half_on_cuda(tmp_path):
    probe = [PYTHON, "-c", "import torch; raise SystemExit(not torch.cuda.is_available())"]
    if not shutil.which(PYTHON) or subprocess.run(probe, capture_output=True).returncode != 0:
        pytest.skip(f"no GPU: {PYTHON} has no PyTorch that finds one (see COMPAT_CUDA_PYTHON)")
    convert_cases(runtime_under_test(), sample(), tmp_path, *BACKPORTS)
    subprocess.run([PYTHON, HERE / "device_check.py", tmp_path], check=True)
