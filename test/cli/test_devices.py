"""CUDA archives without a GPU: such a file differs from a CPU one only in its tags."""

import pickletools
import struct

import numpy
import pytest
from cli_support import assert_close, check_json, cli, outputs_in, python, records, write_archive

pytestmark = pytest.mark.each_runtime


def opcodes(pickle):
    """Each opcode's name, bytes and value, with memo look-ups resolved."""
    parsed = list(pickletools.genops(pickle))
    ends = [position for _, _, position in parsed[1:]] + [len(pickle)]
    memo, previous = {}, None
    for (opcode, argument, start), end in zip(parsed, ends):
        if opcode.name.endswith("BINPUT"):
            memo[argument] = previous
        previous = memo[argument] if opcode.name.endswith("BINGET") else argument
        yield opcode.name, pickle[start:end], previous


def tags(ops):
    """For each storage: the index of its device's opcode, its key and its element count."""
    for i, (name, _, _) in enumerate(ops):
        if name == "BINPERSID":
            fields = [j for j in range(i - 1) if not ops[j][0].endswith("BINPUT")]
            yield fields[-2], ops[fields[-3]][2], ops[fields[-1]][2]


def move(archive, pickle, device_of, out, **replaced):
    contents = {**records(archive), **replaced}
    ops = list(opcodes(contents[pickle]))
    strings = {i: "cpu" for i, (name, _, value) in enumerate(ops) if value == "cpu"}
    strings.update({i: device_of(key, size) for i, key, size in tags(ops)})
    contents[pickle] = b"".join(
        b"X" + struct.pack("<I", len(strings[i])) + strings[i].encode() if i in strings else code
        for i, (_, code, _) in enumerate(ops)
    )
    return write_archive(out, contents)


def devices(archive, pickle):
    ops = list(opcodes(records(archive)[pickle]))
    return {size: ops[i][2] for i, _, size in tags(ops)}


@pytest.mark.parametrize(
    "places",
    [
        dict.fromkeys([0, 2, 3, 4, 5, 7], "cuda:0"),
        {0: "cuda:1", 2: "cuda:0", 3: "cpu", 4: "cuda:1", 5: "cpu", 7: "cuda:2"},
        {0: "cpu", 2: "cpu", 3: "cuda:0", 4: "cpu", 5: "cuda:0", 7: "cpu"},
    ],
)
def test_tensors_keep_their_devices(models, tmp_path, places):
    model = move(models / "Placed.pt", "data.pkl", lambda _, n: places[n], tmp_path / "in.pt")
    out = tmp_path / "out.pt"
    cli("convert", model, "-o", out)
    assert devices(out, "data.pkl") == places
    # That includes a string attribute which reads "cpu".
    expected = cli("run", models / "Placed.pt", "--input", "2x2").stdout
    assert cli("run", out, "--input", "2x2", env={"LIBTORCH_COMPAT": "off"}).stdout == expected


def test_constants_keep_their_devices(models, tmp_path):
    places = {2: "cuda:0", 3: "cpu", 4: "cuda:1"}
    model = tmp_path / "in.pt"
    move(models / "Constants.pt", "constants.pkl", lambda _, n: places[n], model)
    assert check_json(model)["devices"] == ["cpu", "cuda:0", "cuda:1"]
    cli("convert", model, "-o", tmp_path / "out.pt", "--input", "1x")
    assert devices(tmp_path / "out.pt", "constants.pkl") == places


def test_equal_constants_on_two_devices_are_refused(models, tmp_path):
    twins, model = models / "TwinConstants.pt", tmp_path / "in.pt"
    same = {"constants/1": records(twins)["constants/0"]}
    move(twins, "constants.pkl", lambda key, _: f"cuda:{key}", model, **same)
    error = cli("convert", model, "-o", tmp_path / "out.pt", status=1).stderr
    assert "same constant on cuda:0 and cuda:1" in error
    assert not (tmp_path / "out.pt").exists()


def test_a_trace_moves_to_a_gpu_and_back(models, tmp_path):
    gpu, cpu = tmp_path / "gpu.pt", tmp_path / "cpu.pt"
    inputs = ["--input", models / "tokens.npy", f"{models / 'shift.npy'}:bfloat16"]
    cli("convert", models / "Decoder.pt", "--device", "cuda:1", "-o", gpu)
    assert set(devices(gpu, "data.pkl").values()) == {"cuda:1"}
    # The numbers of the Python code are on the CPU in a trace from a GPU too.
    assert set(devices(gpu, "constants.pkl").values()) == {"cpu"}
    assert check_json(gpu)["device_constants"] == ["cuda:1"]

    cli("convert", gpu, "--device", "cpu", "-o", cpu, *inputs)
    report = check_json(cpu)
    assert (report["devices"], report["device_constants"]) == (["cpu"], ["cpu"])


def test_code_that_names_a_missing_gpu(models, tmp_path):
    model, out, row = models / "Padder.pt", tmp_path / "out.pt", models / "row.npy"
    text = cli("check", model).stdout
    assert "the code names cuda, cuda:1" in text
    if "there is no GPU here" not in text:
        pytest.skip("This needs a machine without a GPU.")
    assert "--device cpu -o" in text and "Use the model as it is" not in text
    assert "convert with --device cpu" in cli("run", model, "--input", row, status=1).stderr

    cli("convert", model, "--device", "cpu", "-o", out, "--input", row)
    cli("run", out, "--input", row, "-o", tmp_path / "results", env={"LIBTORCH_COMPAT": "off"})
    assert_close(outputs_in(tmp_path / "results")[0], numpy.load(models / "padded.npy"))


def test_what_a_gpu_model_keeps_on_the_cpu_stays(models, tmp_path):
    places = {0: "cpu", 2: "cuda:0", 3: "cuda:0", 4: "cpu", 5: "cuda:2", 7: "cpu"}
    model = move(models / "Placed.pt", "data.pkl", lambda _, n: places[n], tmp_path / "in.pt")
    out = tmp_path / "out.pt"
    cli("convert", model, "--device", "cuda:1", "--dtype", "float16", "-o", out)
    moved = {size: "cpu" if place == "cpu" else "cuda:1" for size, place in places.items()}
    assert devices(out, "data.pkl") == moved


def test_moved_code_runs_on_the_fake_gpu(programs, tmp_path):
    names = ["Sizes.traced", "Hosted.scripted", "NamesGpu.scripted", "Careful.exported"]
    for name in names:
        cli("convert", programs / name, "--device", "cuda", "-o", tmp_path / name)
        assert set(devices(tmp_path / name, "data.pkl").values()) == {"cuda"}
    python("2.14", "run_moved.py", programs / "x.npy", *(tmp_path / name for name in names))
    for name in names:
        expected = outputs_in(programs / name.split(".")[0])
        for found, right in zip(outputs_in(tmp_path / f"{name}.out"), expected, strict=True):
            assert_close(found, right)


def test_moved_code_moves_back(programs, tmp_path):
    gpu, cpu = tmp_path / "gpu.pt", tmp_path / "cpu.pt"
    cli("convert", programs / "Hosted.scripted", "--device", "cuda", "-o", gpu)
    expect = ["-i", programs / "x.npy", "--expect", programs / "Hosted"]
    cli("convert", gpu, "--device", "cpu", "-o", cpu, *expect)


@pytest.mark.parametrize(
    "name, words", [("Quantized.traced", "no GPU kernels"), ("Autocast.frozen", "without freezing")]
)
def test_what_cannot_run_on_a_gpu_is_not_moved(programs, tmp_path, name, words):
    arguments = ["convert", programs / name, "-o", tmp_path / "out.pt"]
    assert words in cli(*arguments, "--device", "cuda", status=1).stderr
    assert not (tmp_path / "out.pt").exists()
