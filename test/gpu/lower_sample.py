"""Usage: lower_sample.py DROPIN FOLDER. Saves the conformance sample as 1.6 compiles it."""

import sys
from pathlib import Path

from exports import sample
from running import Runtime

Runtime("1.6", Path(sys.argv[1])).lower(sample(), Path(sys.argv[2]))
