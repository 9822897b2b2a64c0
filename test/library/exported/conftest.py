import os
from pathlib import Path

import pytest
from exporting import export
from running import NEWEST

HERE = Path(__file__).resolve().parent
# The layouts are those of 2.7, 2.8 and the later ones. Each exporter takes minutes to install
# and to run, so the quick subset has the older ones on one runtime.
EXPORTERS = [NEWEST]
if os.environ.get("COMPAT_FULL"):
    EXPORTERS += ["2.6", "2.7", "2.8", "2.10", "2.16"]
elif os.environ["COMPAT_RUNTIME"] == "1.13":
    EXPORTERS += ["2.7", "2.8"]


@pytest.fixture(scope="session", params=EXPORTERS)
def constructs(request):
    return export(request.param, HERE / "export_constructs.py", "constructs.py")


@pytest.fixture(scope="session")
def newest():
    return export(NEWEST, HERE / "export_constructs.py", "constructs.py")


@pytest.fixture(scope="session")
def unusual():
    return export(NEWEST, HERE / "export_unusual.py")
