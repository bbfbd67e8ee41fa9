import itertools
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


# Each of the two workers, and most runs side by side, get ROS domains of their own.
_BLOCK = os.getppid() % 2 * 2 + (os.environ.get("PYTEST_XDIST_WORKER") == "gw1")
_DOMAINS = itertools.cycle(range(1 + 25 * _BLOCK, 26 + 25 * _BLOCK))


@pytest.fixture(autouse=True)
def own_domain(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(next(_DOMAINS)))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets that docs/benchmarks.md lists."""
    if not (folder := os.environ.get("CABIN_MONITOR_DATA")):
        pytest.skip("CABIN_MONITOR_DATA does not name the folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def demo_results(tmp_path_factory):
    """The shipped simulated drive, replayed offline."""
    from drives import DEMO_BAG, replayed

    return replayed(tmp_path_factory.mktemp("demo"), recording=DEMO_BAG, rig="simulator")
