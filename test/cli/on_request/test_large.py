"""Takes 10 GB of disk and 5 GB of memory: configure with -DCOMPAT_LARGE=ON."""

import os
import subprocess
import zipfile

from cli_support import COMMAND, cli, python


def peak_memory(*arguments, **env):
    process = subprocess.Popen([COMMAND, *arguments], env={**os.environ, **env})
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return usage.ru_maxrss


def test_archive_over_4_gb(tmp_path):
    model, out = tmp_path / "large.pt", tmp_path / "out.pt"
    try:
        python("torch-2.14", "on_request/export_large.py", model)
        assert model.stat().st_size > 2**32
        cli("check", model)
        converting = peak_memory("convert", model, "-o", out, "--input", "2.0")
        loading = peak_memory("run", out, "--input", "2.0", LIBTORCH_COMPAT="off")
        print(f"peak memory: convert {converting} kB, stock load {loading} kB")
        assert converting <= 1.05 * loading
        assert "102, 104, 106" in cli("run", out, "--input", "2.0").stdout
        with zipfile.ZipFile(out) as archive:
            assert archive.read("archive/extra/note") == b"kept"
    finally:
        model.unlink(missing_ok=True)
        out.unlink(missing_ok=True)
