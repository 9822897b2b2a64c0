"""Operators that nothing supplies, and the user's own backports for them."""

import numpy
import pytest
from cli_support import CUSTOM_OP, HERE, check_json, cli, outputs_in, snapshot
from exporting import export

STOCK = {"LIBTORCH_COMPAT": "off"}
X = numpy.array([1, 2, 4], numpy.float32)
BACKPORTS = '''\
"""As it stands in a Python file."""
import torch
from torch import Tensor


def signed(x: Tensor, negate: bool) -> Tensor:
    return -x if negate else x


@backport("demo::scaled")
def scaled(x: Tensor, factor: float, negate: bool = False) -> Tuple[Tensor, int]:
    # 1.6 has neither of these, so they need backports of their own.
    floor = torch.div(x * factor, 1, rounding_mode="floor")
    return signed(torch.maximum(floor, x.to(torch.float32)), negate), 2


@backport("demo::twice")
def twice(x):
    return x * 2
'''


@pytest.fixture(scope="module")
def users():
    return export("2.14", HERE / "export_library_users.py")


@pytest.fixture
def run(tmp_path_factory):
    """Gives the outputs as lists."""

    def run(model, *more, x=X, **options):
        folder = tmp_path_factory.mktemp("run")
        numpy.save(folder / "x.npy", x)
        cli("run", model, "--output", folder / "out", "--input", folder / "x.npy", *more, **options)
        return [each.tolist() for each in outputs_in(folder / "out")]

    return run


def written(path, text):
    path.write_bytes(text.encode())
    return path


def findings(report):
    return {each["subject"]: each for each in report["obstacles"] if not each["precaution"]}


@pytest.mark.each_runtime
@pytest.mark.quick
def test_only_the_call_that_reaches_it_stops(users, run, tmp_path):
    model, out = users / "Parallel.pt", tmp_path / "out.pt"
    assert "mpi::barrier" in cli("convert", model, "-o", out).stderr
    for archive, env in ((model, {}), (out, STOCK)):
        assert run(archive, env=env) == [[1, 16, 256]]
        error = cli("run", archive, "--input", "3", "1", env=env, status=1).stderr
        assert "mpi::barrier comes from an operator library" in error


@pytest.mark.each_runtime
@pytest.mark.quick
def test_a_result_that_becomes_a_union(users, run, tmp_path):
    model = users / "Untyped.pt"
    assert run(model) == [[2, 3, 5]]
    for size, name in ((1, "demo::twice"), (2, "mpi::size")):
        numpy.save(tmp_path / "x.npy", X[:size])
        error = cli("run", model, "--input", tmp_path / "x.npy", status=1).stderr
        assert f"{name} comes from" in error


@pytest.mark.each_runtime
def test_check_infers_the_types_and_tells_that_it_may_not_run(users):
    report = check_json(users / "Parallel.pt")
    assert (report["verdict"], report["blocked_methods"]) == ("with_drop_in", [])
    found = findings(report)
    for name, signature in {
        "barrier": "(arg0: Tensor, arg1: str) -> None",
        "exchange": "(arg0: Tensor, arg1: List[int], arg2: Optional[Tensor]) -> List[Tensor]",
        "size": "() -> int",
    }.items():
        finding = found[f"mpi::{name}"]
        assert (finding["action"], finding["always_runs"]) == ("needs_library", False)
        assert "not loaded: mpi." in finding["detail"]
        assert signature in finding["stub"]


def test_one_method_that_cannot_finish(users, run, tmp_path):
    model, out = users / "PartlySparse.pt", tmp_path / "out.pt"
    report = check_json(model)
    assert report["blocked_methods"] == ["pointers"]
    assert findings(report)["torch_sparse::ind2ptr"]["always_runs"]
    assert "always do: pointers" in cli("convert", model, "-o", out).stderr
    assert run(out, env=STOCK) == [[2, 3, 5]]


@pytest.mark.parametrize(
    ("name", "reach"),
    [("Twice.pt", "always runs"), ("Twice.pt2", "always runs"), ("EitherWay.pt", "may not run")],
)
@pytest.mark.each_runtime
def test_no_method_can_finish(users, tmp_path, name, reach):
    text = cli("check", users / name, status=1).stdout
    assert "no method can finish" in text and f"({reach})" in text
    assert "demo::twice" in cli("convert", users / name, "-o", tmp_path / "o.pt", status=1).stderr
    assert not snapshot(tmp_path)


@pytest.mark.each_runtime
def test_other_versions_of_the_libraries(users, run):
    assert run(users / "OtherVersions.pt") == [[[0, 1], [1, 0]], [4, 7, 5], []]


@pytest.mark.parametrize(
    ("name", "right"), [("Scaled.pt", [-2, -6, -12] * 2), ("Twice.pt2", [3, 5, 9])]
)
@pytest.mark.each_runtime
def test_own_backports(users, run, tmp_path, name, right):
    model, out, file = users / name, tmp_path / "out.pt", written(tmp_path / "my.py", BACKPORTS)
    assert run(model, env={"LIBTORCH_COMPAT_BACKPORTS": str(file)}) == [right]
    assert findings(check_json(model, "--backports", file))["demo::twice"]["action"] == "backported"
    cli("convert", model, "-o", out, "--backports", file)
    file.unlink()
    assert run(out, env=STOCK) == [right]


def test_the_stub_in_the_error_can_be_filled_in(users, run, tmp_path):
    error = cli("run", users / "Twice.pt", "--input", "3", status=1).stderr
    stub = "".join(error[error.rindex("@backport(") :].splitlines(True)[:3])
    file = written(tmp_path / "my.py", stub)
    cli("run", users / "Twice.pt", "--input", "3", "--backports", file, status=1)
    filled = stub[: stub.index("raise")] + "return arg0 * 3\n"
    # As an editor on Windows saves it.
    written(file, "\ufeff" + filled.replace("\n", "\r\n"))
    assert run(users / "Twice.pt", "--backports", file) == [[4, 7, 13]]


def test_a_loaded_library_comes_first(users, run, tmp_path):
    file = written(tmp_path / "my.py", '@backport("demo::twice")\ndef f(x):\n    return x * 9\n')
    options = "--backports", file, "--load-library", CUSTOM_OP
    assert run(users / "Twice.pt", *options) == [[3, 5, 9]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("def f(x):\n    return x\n", "no function has @backport"),
        ("x = 1\n", "my.py:1: expected a function"),
        ('@backport("demo::twice")\ndef f(x):\n    return y\n', 'my.py", line 3'),
        ('@backport("demo::twice")\ndef f(x):\n    return f(x)\n', "f calls itself"),
        ('@backport("demo::twice")\ndef f(x, y):\n    return x\n', "does not take these arguments"),
        ('@backport("demo::twice")\ndef f(x:\n', "my.py"),
    ],
)
def test_a_bad_file_gets_a_clear_error(users, tmp_path, text, words):
    file = written(tmp_path / "my.py", text)
    done = cli(
        "convert", users / "Twice.pt", "-o", tmp_path / "o.pt", "--backports", file, status=1
    )
    assert words in done.stderr
    assert list(snapshot(tmp_path)) == ["my.py"]


def test_the_file_is_never_the_output(users, tmp_path):
    file = written(tmp_path / "my.py", BACKPORTS)
    cli("convert", users / "Twice.pt", "-o", file, "--backports", file, status=2)
    assert file.read_text() == BACKPORTS
