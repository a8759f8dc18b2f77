import shutil

import pytest

import sqltree
from tests.conftest import FIXTURES


@pytest.fixture(scope="session")
def icd_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("icd") / "sqltree.duckdb"
    sqltree.fit(FIXTURES / "icd_prepared.csv", "fired", preset="na-tree", store=path)
    return path


@pytest.fixture(scope="session")
def icd_tree(icd_store):
    return sqltree.load(icd_store)


@pytest.fixture
def icd(icd_store, in_empty_folder):
    """The published tree in the default store, and its training rows in icd.csv."""
    shutil.copy(icd_store, "sqltree.duckdb")
    shutil.copy(FIXTURES / "icd_prepared.csv", "icd.csv")
