"""Usage: list_opinfo.py FOLDER. Lists OpInfo's entries, so that cases can be chosen unexported."""

import json
import sys
from pathlib import Path

import torch
from export_opinfo import kinds_of, load_database
from tensors import short_name

entries = {
    name: [f"{short_name(dtype)}/{form.name}" for form, dtype in kinds_of(info)]
    for name, info in load_database().items()
}
catalog = {"exporter": torch.__version__, "entries": entries}
Path(sys.argv[1], "catalog.json").write_text(json.dumps(catalog))
