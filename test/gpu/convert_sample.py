"""Usage: convert_sample.py DROPIN FOLDER. Converts the conformance sample for 1.6."""

import sys
from pathlib import Path

from converting import BACKPORTS, convert_cases
from exports import sample
from running import Runtime

convert_cases(Runtime("1.6", Path(sys.argv[1])), sample(), Path(sys.argv[2]), *BACKPORTS)
