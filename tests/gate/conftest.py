import pytest
from gate_bench import Bench
from live_rig import cell_file

from caprig.robot.model.cell import load_cell


@pytest.fixture
def fr3():
    return load_cell(cell_file("fr3"))


@pytest.fixture
def bench(fr3):
    return Bench(fr3)
