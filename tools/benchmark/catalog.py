"""The names and inputs of the models in models.py, and their files, exported on demand."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable

from exporting import export_cases
from sources import source_of_case, with_imports

HERE = Path(__file__).resolve().parent

CNNS = ("mobilenet_v3", "mobilenet_v2", "efficientnet_b0", "regnet_y", "resnet18", "resnet50")
TRANSFORMERS = ("vit_tiny", "bert")
APPLICATIONS = ("detector", "yolo", "language_model", "force_field")
OPERATORS = ("attention", "masked_attention", "causal_attention", "pad", "interpolate")

SHAPES = {
    **dict.fromkeys([*CNNS, "mobilenet_v3_scripted", "vit_tiny"], "1x3x224x224"),
    **dict.fromkeys(OPERATORS, "2x12x256x64"),
    **dict.fromkeys(["layers_10", "layers_100"], "3x1x8"),
    "bert": "1x128",
    "detector": "3x320x320",
    "force_field": "21x3",
    "gates": "64",
    "gigabyte": "1x4096",
    "language_model": "12x2x1x2x64x64",
    "mask_rcnn": "3x192x256",
    "yolo": "1x3x320x320",
}


def model_of(file: str) -> str:
    return file.partition(".")[0]


def exported(files: Iterable[str]) -> dict[str, Path]:
    """Each is a model's name with .pt, .pt2 or .onnx."""
    cases = {
        f"{file}@{SHAPES[model_of(file)]}": with_imports(
            source_of_case(HERE / "models.py", model_of(file)), HERE
        )
        for file in sorted(files)
    }
    folders = export_cases("benchmark", HERE / "export.py", cases, defined_in=HERE / "models.py")
    names = [case.partition("@")[0] for case in cases]
    return {name: folder / name for name, folder in zip(names, folders)}
