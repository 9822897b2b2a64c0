"""Usage: highlight.py PROBE FOLDER

Gives a stock runtime translated debug records with wild ranges, and makes it format an error
from each. An assertion inside the runtime fails this script or aborts it.
"""

import io
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import torch
import torchscript

TEXTS = ["", "\n", "x", "\n\n\n", "  \n ab\n\n  cd  ", "one\ntwo\nthree\nfour\nfive\nsix\n"]


def error_with(archive: bytes, record: bytes) -> str:
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, record if name.endswith(".debug_pkl") else old.read(name))
    changed.seek(0)
    try:
        torchscript.load(changed)(torch.ones(2, 3))
    except RuntimeError as error:
        return str(error)
    raise AssertionError("the model should have failed")


class Square(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.mm(x, x)


def main(probe: str, folder: Path) -> None:
    saved = io.BytesIO()
    torchscript.save(torchscript.script(Square()), saved)

    def error_from(*rows: object) -> str:
        (folder / "record").write_bytes(pickle.dumps(("FORMAT_WITH_STRING_TABLE", table, rows), 2))
        record = subprocess.check_output([probe, "translate", str(folder / "record")])
        message = error_with(saved.getvalue(), record)
        assert "serialized code" in message or not rows, message
        assert "torch.mm(x, x)" in message and "INTERNAL ASSERT" not in message, message
        return message

    table = ("net.py", *TEXTS)
    assert "original code" not in error_from()
    assert 'File "net.py", line 41' in error_from((0, (([len(TEXTS)], 0, 40), 4, 7), 0))
    for index, text in enumerate(TEXTS, 1):
        edges = {-1, 1, len(text) // 2, len(text) - 1, len(text), 2**40}
        for start in edges:
            for end in edges:
                error_from((0, (([index], 0, -5), start, end), 0))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
