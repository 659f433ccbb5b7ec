"""Other people's protocol clients, which scripts/toolchains installs."""

import importlib
import os
import sys

import pytest

from harness.toolchains import TOOLS

CLIENTS = TOOLS / "clients"


def client_module(name):
    """Its absence skips the tests, or fails them in CI."""
    if not CLIENTS.is_dir():
        if os.environ.get("CI"):
            pytest.fail("needs the protocol clients: run scripts/toolchains")
        pytest.skip("needs the protocol clients: run scripts/toolchains", allow_module_level=True)
    if str(CLIENTS) not in sys.path:
        sys.path.insert(0, str(CLIENTS))
    return importlib.import_module(name)
