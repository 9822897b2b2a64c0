import os
from pathlib import Path

from running import run


def test_stock_runtime_formats_errors_from_translated_records(tmp_path):
    script = Path(__file__).with_name("highlight.py")
    run(os.environ["COMPAT_RUNTIME"], script, os.environ["FORMAT_PROBE"], tmp_path)
