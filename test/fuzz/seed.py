"""Usage: seed.py CORPUS FOLDER...

Fills a folder for each fuzzer with the small files, records and arrays under the FOLDERs.
"""

from __future__ import annotations

import hashlib
import sys
import zipfile
from pathlib import Path

MAX_SEED_BYTES = 16 * 1024
FUZZER_OF_SUFFIX = {".debug_pkl": "DebugRecord", ".pkl": "Pickle", ".py": "Source", ".npy": "Npy"}


def main(corpus: Path, folders: list[Path]) -> None:
    def add(name: str, data: bytes) -> None:
        folder = corpus / FUZZER_OF_SUFFIX.get(Path(name).suffix, "FileKind")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)

    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        if path.stat().st_size <= MAX_SEED_BYTES:
            add(path.name, path.read_bytes())
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for record in archive.infolist():
                    wanted = Path(record.filename).suffix in FUZZER_OF_SUFFIX
                    if wanted and record.file_size <= MAX_SEED_BYTES:
                        add(record.filename, archive.read(record))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(folder) for folder in sys.argv[2:]])
