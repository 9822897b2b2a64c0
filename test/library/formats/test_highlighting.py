import os


def test_stock_runtime_formats_errors_from_translated_records(in_env, tmp_path):
    in_env(os.environ["COMPAT_RUNTIME"], "highlight.py", os.environ["FORMAT_PROBE"], tmp_path)
