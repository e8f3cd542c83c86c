"""The worked examples in the package's docstrings."""

import doctest
from importlib import import_module

import pytest

from recsys_dagster.packaged import PACKAGE

MODULES = sorted(
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
    for file in PACKAGE.rglob("*.py")
    if ">>> " in file.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_hold(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted and not failed
