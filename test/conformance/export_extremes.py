"""Exports OpInfo's samples again, with their values far from zero. Runs in the newest PyTorch."""

from __future__ import annotations

import contextlib
import random
import warnings
from pathlib import Path
from typing import Any

import torch
from compare import difference
from export_opinfo import FORMS, applies, load_database, tensors_of, trace
from extremes import MEAN, TOLERANCE
from recorder import Recorder, record
from recording import Case, write_recording
from requested import export_each
from tensors import pack, unpack

SAMPLES_OF_EACH_ENTRY = 12


def require_stable(module: Any, case: Case) -> None:
    """Out there a float32 has three decimals. A result must not depend on the last of them."""
    if not all(unpack(each).isfinite().all() for each in case.outputs.values()):
        raise ValueError("The result overflows.")
    generator = torch.Generator().manual_seed(0)
    for _ in range(3):
        nearby = [
            x * (1 + 2e-7 * torch.randn(x.shape, generator=generator))
            if x.is_floating_point()
            else x
            for x in map(unpack, case.inputs)
        ]
        if difference(case, record(module, case.name, list(map(pack, nearby))), TOLERANCE / 4):
            raise ValueError("Rounding errors in the input change the result.")


def export(info: Any, entry: str, folder: Path) -> None:
    recorder = Recorder()
    torch.manual_seed(0)
    takes_floats = applies(info, FORMS[0], torch.float32)
    samples = list(enumerate(info.sample_inputs("cpu", torch.float32))) if takes_floats else []
    random.Random(entry).shuffle(samples)
    large = [each for each in samples if any(x.numel() > 8 for x in tensors_of(each[1])[:1])]
    for turn, (index, sample) in enumerate(large[:SAMPLES_OF_EACH_ENTRY]):
        with contextlib.suppress(Exception):  # Many operators take no such values.
            # The first tensor alone, and then all of them.
            tensors = [
                x + MEAN if x.is_floating_point() and (place == 0 or turn % 2) else x
                for place, x in enumerate(tensors_of(sample))
            ]
            inputs = [pack(x) for x in tensors]
            function = trace(info.op, sample, list(map(unpack, inputs)), None)
            recorder.add(function, f"{entry}/float32/far/{index}", inputs, vet=require_stable)
    write_recording(folder, entry, recorder.programs())


if __name__ == "__main__":
    database = load_database()
    warnings.simplefilter("ignore")
    export_each(lambda name, folder: export(database[name], name, folder))
