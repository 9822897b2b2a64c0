"""Python's own pickle module is the reference for our scanner and our debug records."""

import collections
import io
import pickle
import pickletools
import zipfile

import pytest


def records(path, suffix):
    with zipfile.ZipFile(path) as file:
        found = [file.read(name) for name in file.namelist() if name.endswith(suffix)]
    assert found
    return found


def assert_same_opcodes(probe, data):
    expected = [f"{offset} {ord(op.code)}" for op, _, offset in pickletools.genops(data)]
    assert probe("scan", data).decode().splitlines() == expected


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_scans_what_python_writes(probe, protocol):
    loop = [1.5, -(2**70), 2**3000, "é" * 300, b"x", b"y" * 300, bytearray(b"z"), None, True]
    loop.append(loop)
    many = [str(i) for i in range(300)]
    value = (loop, many, many[-1], {1}, frozenset([2]), collections.OrderedDict(a=(), b=(1,)))
    assert_same_opcodes(probe, pickle.dumps(value, protocol))


@pytest.mark.parametrize("file", ["1.9/lite.ptl", "2.10/traced.pt", "2.10/checkpoint.pt"])
def test_scans_what_pytorch_writes(probe, samples, file):
    for data in records(samples / file, "pkl"):
        assert_same_opcodes(probe, data)


class DebugUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert name == "build_intlist"
        return list


def expand(record):
    value = DebugUnpickler(io.BytesIO(record)).load()
    table, rows = value[1:] if value[0] == "FORMAT_WITH_STRING_TABLE" else (None, value)
    for offset, ((text, name, line), start, end), *tag in rows:
        if table:
            text, name = "".join(table[i] for i in text), table[name] or None
        yield offset, ((text, name, line), start, min(end, len(text.encode()))), *(tag or [-1])


@pytest.mark.parametrize("exporter", ["1.9", "2.10"])
@pytest.mark.parametrize("file", ["scripted.pt", "traced.pt"])
def test_translation_keeps_every_entry(probe, samples, exporter, file):
    for record in records(samples / exporter / file, ".debug_pkl"):
        translated = pickle.loads(probe("translate", record))
        assert translated == tuple(expand(record))
        sources = [row[1][0] for row in translated]
        originals = DebugUnpickler(io.BytesIO(record)).load()
        rows = originals[2] if exporter == "2.10" else originals
        assert len({id(source) for source in sources}) == len({id(row[1][0]) for row in rows})
