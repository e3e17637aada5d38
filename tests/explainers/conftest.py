import pytest

from explainers.agents.pairing import prepare
from explainers.methods.acter.failures import find_failure


@pytest.fixture(scope="session")
def highway():
    """The compiled task and the shipped agent."""
    return prepare("highway", "highway-dqn", None, None)


@pytest.fixture(scope="session")
def farm():
    return prepare("farm", "farm-dqn", None, None)


@pytest.fixture(scope="session")
def crashes(highway):
    found = [find_failure(*highway, seed, 5) for seed in range(150)]
    return [failure for failure in found if failure]


@pytest.fixture(scope="session")
def dead_plants(farm):
    found = [find_failure(*farm, seed, 10) for seed in range(150)]
    return [failure for failure in found if failure]
