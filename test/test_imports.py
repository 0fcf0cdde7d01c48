"""What several tests need is in support/, so that any test file can be changed by itself."""

import ast

from paths import ROOT

FILES = [*ROOT.glob("test/*.py"), *ROOT.glob("test/*/*.py")]


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_nothing_imports_a_test_or_conftest():
    tests = {file.stem for file in FILES if file.parent.name != "support"}
    assert {"conftest", "test_store"} < tests
    assert [(file.name, module) for file in FILES for module in imported_by(file)
            if module in tests] == []
