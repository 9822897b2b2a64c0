"""Format versions, debug records, limits, and files that are no model."""

import random
import zipfile

import pytest
from probing import RUNTIME, Probe, assert_right, rezip
from running import before

ROUTES = ["path", "stream", "buffer"]


@pytest.fixture
def model(models):
    return models / "Attention.pt"


def refusal(path, via="path"):
    outcome = Probe("--via", via, path).only
    assert (outcome["stage"], outcome["c10"]) == ("load", True), outcome
    # The path holds the test's name.
    return outcome["error"].replace(str(path), "")


@pytest.mark.parametrize("via", ROUTES)
@pytest.mark.quick
def test_loads_from(model, via):
    assert_right(Probe("--via", via, model).only, model)


@pytest.mark.parametrize("via", ROUTES)
def test_a_pt2_loads_from(exported, via):
    program = exported("2.10", "program_models.py") / "Program.pt2"
    outcomes = Probe("--via", via, "--threads", 3, program).outcomes
    assert len(outcomes) == 3
    for outcome in outcomes:
        assert_right(outcome, program)


@pytest.mark.parametrize("place", ["version", ".data/version"])
def test_format_version_10_in_either_place(model, tmp_path, place):
    def change(records):
        records.pop("version", None)
        records.pop(".data/version", None)
        records[place] = b"10\n"

    assert_right(Probe(rezip(model, tmp_path / "m.pt", change)).only, model)


@pytest.mark.parametrize(
    ("record", "data", "words"),
    [
        (".data/version", b"11\n", "format version 11"),
        (".data/version", b"", "no format version"),
        ("code/__torch__/padding.py", b" " * (65 << 20), "the limit is 64 MiB"),
        ("code/__torch__/operator_models.py", b"x = " + b"(" * 100000, "bracket nesting"),
        ("code/__torch__/operator_models.py", b"x = " + b"-" * 100000, "expression nesting"),
    ],
    ids=["newer", "no version", "huge", "brackets", "operators"],
)
def test_refuses(model, tmp_path, record, data, words):
    changed = rezip(model, tmp_path / "m.pt", lambda records: records.update({record: data}))
    assert words in refusal(changed)


@before("2.1")
def test_refuses_the_other_byte_order(model, tmp_path):
    test_refuses(model, tmp_path, "byteorder", b"big", "byte order")


@pytest.mark.parametrize("root", ["", "Téléchargements/my model/"])
def test_an_archive_that_was_zipped_again(model, tmp_path, root):
    plain = rezip(model, tmp_path / "plain.pt", lambda records: None, root)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(tmp_path / "é m.pt", "w") as archive:
        archive.writestr("__MACOSX/._model", b"resource fork")
        archive.writestr(root + "code/", b"")
        for name in source.namelist():
            archive.writestr(name, source.read(name), zipfile.ZIP_DEFLATED)
    assert_right(Probe(tmp_path / "é m.pt").only, model)


def test_an_error_shows_the_users_line_after_the_text_was_edited(models):
    error = Probe(models / "FailsAfterEdits.pt").only["error"].splitlines()
    (line,) = [i for i, text in enumerate(error) if "the line that fails" in text]
    assert "<--- HERE" in error[line + 1]


@pytest.mark.parametrize(
    ("name", "words"), [("FailsAfterEdits", "[5, 5]"), ("NeedsLibrary", "elsewhere::twice")]
)
def test_damaged_debug_records_never_abort(models, tmp_path, name, words):
    generator = random.Random(0)

    def damage(records):
        for record in [record for record in records if record.endswith(".debug_pkl")]:
            data = bytearray(records[record])
            for _ in range(generator.randint(1, 4)):
                data[generator.randrange(len(data))] = generator.randrange(256)
            records[record] = data[: generator.choice([len(data), len(data), len(data) // 2, 0])]

    damaged = [rezip(models / f"{name}.pt", tmp_path / f"{i}.pt", damage) for i in range(60)]
    probe = Probe(*damaged)
    assert probe.status == 0, probe.stderr
    assert [words in outcome["error"] for outcome in probe.outcomes] == [True] * 60


FOREIGN_FILES = {
    "empty": b"",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "HTML": b"<!DOCTYPE html>\n<html><title>404</title></html>\n",
}
# 1.13 has a loader of its own for flatbuffers.
if RUNTIME < (1, 13):
    FOREIGN_FILES["lite-interpreter"] = b"\x28\x00\x00\x00PTMF" + bytes(64)


@pytest.mark.parametrize("via", ROUTES)
@pytest.mark.parametrize("words", FOREIGN_FILES)
def test_names_a_file_that_is_no_archive(tmp_path, words, via):
    (tmp_path / "m.pt").write_bytes(FOREIGN_FILES[words])
    assert words in refusal(tmp_path / "m.pt", via)


def test_names_a_checkpoint(model, tmp_path):
    def keep_weights(records):
        for name in [name for name in records if name.startswith(("code/", "constants"))]:
            del records[name]

    assert "torch.save" in refusal(rezip(model, tmp_path / "m.pt", keep_weights))


def test_names_a_cut_off_download(model, tmp_path):
    (tmp_path / "m.pt").write_bytes(model.read_bytes()[:-300])
    assert "cut" in refusal(tmp_path / "m.pt")


def test_names_a_folder(tmp_path):
    assert "folder" in refusal(tmp_path)
