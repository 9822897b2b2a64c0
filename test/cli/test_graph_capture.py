"""A CUDA graph can capture a call only if the host neither reads from the GPU nor copies to it."""

import json

import pytest
from cache import ARCHIVES
from cli_support import cli, python
from exporting import export_models

CASES = {
    "1.9/vision.mobilenet_v3.traced": "float16",
    "2.10/huggingface.llama.traced": "float32",
    "2.10/huggingface.llama.exported": "float16",
}


@pytest.mark.quick
def test_models_of_fixed_sizes_never_stall_the_gpu(tmp_path):
    export_models("|".join(CASES))
    arguments = []
    for index, (case, dtype) in enumerate(CASES.items()):
        model = tmp_path / f"{index}.pt"
        options = ["--device", "cuda", "--dtype", dtype, "-o", model]
        cli("convert", ARCHIVES / case / "model.pt", *options)
        arguments += [ARCHIVES / case, model, dtype]
    python("2.14", "count_stalls.py", tmp_path / "costs.json", *arguments)

    *costs, round_trip = json.loads((tmp_path / "costs.json").read_text())
    assert round_trip == [2, 1, 1]
    for case, (operations, reads, copies) in zip(CASES, costs, strict=True):
        assert operations > 50, case
        assert (reads, copies) == (0, 0), case
