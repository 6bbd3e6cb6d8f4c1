import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"
common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=20, derandomize=True, **common)
settings.register_profile("thorough", max_examples=1500, **common)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def course():
    """The folder of course files. They belong to their authors and are not in the project."""
    if not os.environ.get("EDULIN_COURSE_DATA"):
        pytest.skip("EDULIN_COURSE_DATA is not set")
    return Path(os.environ["EDULIN_COURSE_DATA"])


@pytest.fixture
def csr():
    return pytest.importorskip("scipy.sparse").csr_matrix


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")
