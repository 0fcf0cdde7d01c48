"""Programs and modules that only some tests need."""

import importlib
import shutil

import pytest


def unavailable(what):
    """Skip the test for a user who lacks something optional."""
    pytest.skip(f"{what} is not installed", allow_module_level=True)


def require_tool(name):
    """The path of an optional program, given by name or path."""
    return shutil.which(name) or unavailable(name)


def require_module(name):
    """An optional Python module."""
    try:
        return importlib.import_module(name)
    except ImportError:
        unavailable(f"the Python module {name}")
