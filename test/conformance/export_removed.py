"""Usage: export_removed.py FOLDER

Records the operators that later releases removed or redefined, as far as this PyTorch has them.
"""

from __future__ import annotations

import sys
from pathlib import Path

import torch
from recorder import record
from recording import Program, write_recording
from scripting import compile_forward
from tensors import pack

RELEASE = tuple(map(int, torch.__version__.split(".")[:2]))

# Each with the first release that lacks it. Eigenvectors are compared without their signs.
CALLS = [
    ((1, 8), "torch.fft(pairs, 1), torch.fft(pairs, 2, True), torch.ifft(pairs, 2)"),
    ((1, 8), "torch.rfft(tall, 1), torch.rfft(tall, 2, True, False)"),
    ((1, 8), "torch.irfft(torch.rfft(tall, 2), 2, False, True, [5, 3])"),
    ((1, 8), "torch.irfft(torch.rfft(tall, 1), 1)"),
    ((1, 8), "torch.irfft(torch.rfft(tall, 1, True, False), 1, True, False)"),
    (
        (2, 0),
        "torch.stft(signal, 16, 4), torch.stft(signal, 8, None, None, signal[:8], True, False)",
    ),
    ((2, 0), "torch.istft(torch.stft(signal, 16, 4), 16, 4)"),
    ((2, 14), "torch.cholesky(definite.tril()), torch.cholesky(definite.triu(), True)"),
    ((2, 14), "torch.qr(tall), torch.qr(tall, False)"),
    ((1, 12), "torch.solve(square, definite), torch.solve(square, torch.stack([definite] * 3))"),
    ((2, 0), "torch.symeig(square)[0], torch.symeig(square, True, False)[1].abs()"),
    ((1, 13), "torch.eig(turning)[0], torch.eig(turning, True)[1].abs()"),
    ((1, 13), "torch.lstsq(tall[:, :2] * tall[:, 1:], tall), torch.lstsq(square, tall.t())"),
    ((1, 13), "torch.matrix_rank(tall), torch.matrix_rank(definite, 1.5, True)"),
    ((2, 0), "torch.frobenius_norm(tall)"),
    ((1, 13), "torch.floor_divide(whole, 2), torch.floor_divide(signal, signal.flip(0) * 0.3)"),
    ((1, 13), "whole.clone().floor_divide_(2), whole.clone().floor_divide_(whole.flip(0))"),
    (
        (1, 10),
        "torch.fake_quantize_per_channel_affine(tall, steps, whole[:3].abs(), 1, 0, 15)",
    ),
]
if RELEASE >= (1, 8):
    CALLS += [
        ((1, 9), "torch.linalg_svd(tall, False, False), torch.linalg_svd(tall, False)[0].abs()"),
        ((1, 11), "torch.linalg_matrix_rank(tall), torch.linalg_matrix_rank(definite, 1.5)"),
        ((1, 13), "torch.unflatten(signal, -1, [4, 16])"),
    ]


def main(folder: Path) -> None:
    torch.manual_seed(0)
    square = torch.randn(3, 3)
    tensors = {
        "square": square,
        "definite": square @ square.t() + torch.eye(3),
        "turning": torch.tensor([[1.0, -2.0, 0.5], [3.0, 1.0, 0.0], [0.2, 0.0, 4.0]]),
        "tall": torch.randn(5, 3),
        "pairs": torch.randn(3, 4, 2),
        "steps": torch.tensor([0.1, 0.03, 0.2]),
        "signal": torch.randn(64),
        "whole": torch.tensor([-7, 3, 5, -2]),
    }
    programs = []
    for end, calls in CALLS:
        if end > RELEASE:
            function = compile_forward(f"def forward({', '.join(tensors)}):\n  return {calls}\n")
            case = record(function, f"removed/{calls}", [pack(x) for x in tensors.values()])
            programs.append(Program(function.save_to_buffer(), cases=[case]))
    write_recording(folder, "removed", programs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
