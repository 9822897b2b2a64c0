"""A .pt2 for the input that probe.cpp uses."""

import torch
from export_models import record


def export(folder):
    model = torch.nn.TransformerEncoderLayer(4, 2, 8).eval()
    program = torch.export.export(model, (torch.ones(2, 3, 4),))
    torch.export.save(program, folder / "Program.pt2")
    record(folder / "Program.pt2", model)
