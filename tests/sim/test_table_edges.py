import numpy as np
import pytest
from staging import block, scene_of

from caprig.robot.errors import InputError
from caprig.robot.model.cell import CELLS, load_cell
from caprig.robot.model.fingerprint import cell_fingerprints
from caprig.sim.engines.open import open_world
from caprig.sim.engines.table import TABLE_HEIGHT
from caprig.sim.scene.layout import draw_layout

ENGINES = ["mujoco", "pybullet"]


@pytest.fixture
def with_table(tmp_path):
    def load(table="{x: [-20 cm, 80 cm], y: [-0.4, 0.4]}"):
        (path := tmp_path / "cell.yaml").write_text((CELLS / "built_in.yaml").read_text() + f"table: {table}")
        return load_cell(path)

    return load


@pytest.mark.parametrize("engine", ENGINES)
def test_what_is_pushed_over_the_edge_lands_on_the_floor_and_the_rest_stays(with_table, engine):
    cell = with_table()
    red = block("red", position=[0.5, 0.25], mass=0.1, friction=0.5)
    mug = {"name": "mug", "file": "builtin:mug", "position": [0.5, -0.1]}
    can = {"name": "can", "shape": "cylinder", "size": [0.04, 0.04, 0.1], "position": [0.6, 0.0]}
    world = open_world(engine, cell, draw_layout(scene_of(red, mug, can), cell, 0))
    before = world.truth()
    world.dynamics.push(0, np.array([0, 1.0, 0]), np.array([0.02, 0, 0]))
    world.wait(0.2)
    world.dynamics.push(0, np.zeros(3), np.zeros(3))
    world.wait(2.0)
    after = world.truth()
    assert after["red block"].solid.bottom == pytest.approx(-TABLE_HEIGHT, abs=0.002)
    assert not after["red block"].on_table
    for name in ("mug", "can"):
        assert after[name].on_table and after[name].at_rest
        assert after[name].solid.position == pytest.approx(before[name].solid.position, abs=5e-4)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_table_without_given_edges_is_under_every_object(cell, engine):
    world = open_world(engine, cell, draw_layout(scene_of(block("red", position=[-1.4, 1.4])), cell, 0))
    world.wait(0.3)
    assert world.truth()["red block"].on_table


def test_an_object_or_a_work_area_off_the_table_is_refused(with_table):
    with pytest.raises(InputError, match="'red block' is off the cell's table"):
        draw_layout(scene_of(block("red", position=[0.5, 0.5])), with_table(), 0)
    with pytest.raises(InputError, match="work_area must lie on the table"):
        with_table("{x: [0, 0.6], y: [-0.4, 0.4]}")


def test_edges_count_in_the_fingerprint_only_where_they_are_given(cell, with_table):
    plain, edged = cell_fingerprints(cell), cell_fingerprints(with_table())
    assert [part for part in plain if plain[part] != edged[part]] == ["geometry"]
    assert plain["geometry"] == "9ee7906212ffae363e156ce9b1075d093897ec89b19c332f519fb2f23ebe4132"
