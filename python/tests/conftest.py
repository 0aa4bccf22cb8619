from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def geyser(root):
    return pd.read_csv(root / "examples/data/geyser.csv")


@pytest.fixture
def flips():
    return [0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 0]
