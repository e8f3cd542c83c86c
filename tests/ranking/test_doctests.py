import doctest
import pkgutil
from importlib import import_module

import pytest

from recsys_dagster import ranking, retrieval


@pytest.mark.parametrize("package", [retrieval, ranking], ids=lambda package: package.__name__)
def test_the_worked_examples_hold(package):
    modules = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    results = [doctest.testmod(import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results)
    assert not any(result.failed for result in results)
