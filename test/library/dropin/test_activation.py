"""The ways in which the library gets into a process, and those in which it must hold back."""

import re
import subprocess

import pytest
from probing import DROPIN, STOCK, Probe, assert_right, is_right
from running import before


@pytest.fixture
def model(models):
    """No stock library runs it."""
    return models / "Detection.pt"


def readelf(option, library):
    return subprocess.check_output(["readelf", "-W", option, library], text=True)


@pytest.mark.quick
def test_keeps_the_soname_and_dependencies():
    stock, ours = (readelf("-d", library) for library in (STOCK, DROPIN))
    assert re.findall(r"soname: .*", ours) == re.findall(r"soname: .*", stock)
    needed, now_needed = (re.findall(r"Shared library: \[(.*)\]", text) for text in (stock, ours))
    assert now_needed[: len(needed)] == needed
    # libtorch_cpu.so loads all of these anyway.
    usual = r"lib(c10|stdc\+\+|gcc_s|m|c|pthread)\.so|ld-linux"
    assert [name for name in now_needed[len(needed) :] if not re.match(usual, name)] == []


@pytest.mark.quick
def test_exports_nothing_of_libtorchs():
    symbols = [line.split() for line in readelf("--dyn-syms", DROPIN).splitlines()[3:]]
    defined = [fields[7] for fields in symbols if fields[4] != "LOCAL" and fields[6] != "UND"]
    others = [name for name in defined if not name.startswith("_ZN5torch3jit6compat")]
    assert others == ["libtorch_compat_anchor"]


@pytest.mark.quick
def test_swapped_in_and_silent(model):
    probe = Probe(model)
    assert_right(probe.only, model)
    assert probe.our_lines == []


def test_first_on_the_library_path(model):
    assert_right(Probe(model, swapped=False, LD_LIBRARY_PATH=str(DROPIN.parent)).only, model)


def test_preloaded(model):
    assert_right(Probe(model, swapped=False, LD_PRELOAD=str(DROPIN)).only, model)


def test_survives_dlclose(model):
    assert_right(Probe("--open", DROPIN, model, swapped=False).only, model)


def test_a_second_copy_stands_back(model):
    probe = Probe("--open", DROPIN, model, LIBTORCH_COMPAT="log")
    assert_right(probe.only, model)
    assert sum("another copy" in line for line in probe.our_lines) == 1


def test_several_threads_load_at_once(models):
    chosen = [models / f"{name}.pt" for name in ("Attention", "Unions", "Padding", "Detection")]
    probe = Probe("--threads", 6, *chosen)
    assert len(probe.outcomes) == 24, probe.stderr
    for i, outcome in enumerate(probe.outcomes):
        assert_right(outcome, chosen[i // 6])


def test_read_only_pages_are_read_only_again():
    stock = Probe("--maps", swapped=False).outcomes
    assert stock
    assert Probe("--maps").outcomes == stock


@pytest.mark.quick
def test_off(model):
    probe = Probe(model, LIBTORCH_COMPAT="off")
    assert not is_right(probe, model)
    assert probe.our_lines == []


@before("2.0")
def test_log_reports_each_change_with_its_place(models):
    lines = Probe(models / "Attention.pt", LIBTORCH_COMPAT="log").our_lines
    changes = [line for line in lines if "aten::scaled_dot_product_attention at code/" in line]
    assert len(set(changes)) == 6


def test_log_shows_the_graph_after_each_pass_on_request(model):
    def graphs_after(setting):
        probe = Probe(model, LIBTORCH_COMPAT=setting)
        assert_right(probe.only, model)
        return set(re.findall(r"the function at code/\S+ after (\w+):\ngraph\(", probe.stderr))

    assert graphs_after("log") == set()
    assert graphs_after("log:isolate_calls") == {"isolate_calls"}
    assert graphs_after("log:graphs") >= {"emit", "resolve_autocast", "isolate_calls"}


def test_beside_another_libtorch(model, tmp_path):
    """With one bit of its fingerprint changed, the drop-in is one built for another LibTorch."""
    cpu = STOCK.parent / "libtorch_cpu.so"
    with open(cpu, "rb") as file:
        file.seek(int(re.search(r"GNU_HASH +\w+ (\w+)", readelf("-S", cpu))[1], 16))
        fingerprint = file.read(64)
    assert fingerprint in DROPIN.read_bytes()
    other = fingerprint[:-1] + bytes([fingerprint[-1] ^ 1])
    (tmp_path / DROPIN.name).write_bytes(DROPIN.read_bytes().replace(fingerprint, other))

    probe = Probe(model, swapped=False, LD_PRELOAD=str(tmp_path / DROPIN.name))
    assert not is_right(probe, model)
    (line,) = probe.our_lines
    assert "switched off: built for LibTorch" in line
