"""Several cameras in one cell, and an arm whose foot is below the table top."""

from pathlib import Path

import pytest
import yaml
from staging import assert_clean, block, episode_of, scene_of

from caprig.robot.errors import InputError
from caprig.robot.model.cell import CELLS, load_cell
from caprig.robot.model.fingerprint import cell_fingerprints

FRONT = yaml.safe_load((CELLS / "built_in.yaml").read_text())["camera"] | {"name": "front"}
SIDE = FRONT | {"name": "side", "position": [0.45, 0.6, 0.7]}
HAND = yaml.safe_load((CELLS / "wrist.yaml").read_text())["camera"] | {"name": "hand"}
PUT, GOAL = 'put("red block", on("blue block"))', 'is_at("red block", on("blue block"))'
BLUE = block("blue", position=[0.5, -0.15])
WALL = block("gray", [0.02, 0.2, 0.2], name="wall", position=[0.53, 0.15], fixed=True)
HIDDEN = scene_of(block("red", 0.035, position=[0.44, 0.15]), BLUE, WALL)


@pytest.fixture
def cell_with(tmp_path):
    def build(**keys):
        data = yaml.safe_load((CELLS / "built_in.yaml").read_text())
        data = {key: value for key, value in data.items() if key != "camera" or "cameras" not in keys} | keys
        (path := Path(tmp_path, "cell.yaml")).write_text(yaml.safe_dump(data))
        return load_cell(path)

    return build


def test_a_second_camera_finds_what_a_wall_hides_from_the_first(cell_with):
    assert "No 'red block' is in view" in episode_of(PUT, HIDDEN, GOAL).failure.message
    assert_clean(episode_of(PUT, HIDDEN, GOAL, cell=cell_with(cameras=[FRONT, SIDE])))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sample(1)
def test_a_fixed_and_a_wrist_camera_see_each_object_once(cell_with, seed):
    episode = episode_of(
        PUT, scene_of(block("red"), block("blue")), GOAL, seed, cell=cell_with(cameras=[HAND, FRONT])
    )
    assert_clean(episode)
    assert sorted(episode.trace.seen_last) == ["blue block", "red block"]


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["freeze", "bump"])
def test_each_camera_is_watched(cell_with, fault):
    scene, cell = scene_of(block("red"), block("blue")), cell_with(cameras=[FRONT, SIDE])
    episodes = [episode_of(PUT, scene, GOAL, seed, cell=cell, fault=fault) for seed in range(8)]
    assert all(episode.alarms and episode.verdict != "pass" for episode in episodes)
    evidence = " ".join(episode.alarms[0].evidence for episode in episodes)
    assert "camera 'front'" in evidence and "camera 'side'" in evidence


def test_a_list_of_one_is_the_same_cell(cell_with):
    assert cell_fingerprints(cell_with(cameras=[FRONT])) == cell_fingerprints(load_cell("built_in"))
    assert cell_fingerprints(cell_with(cameras=[FRONT, SIDE])) != cell_fingerprints(load_cell("built_in"))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"cameras": [FRONT, FRONT]}, "a name of its own"),
        ({"cameras": [HAND, HAND | {"name": "other"}]}, "only one camera can be on the wrist"),
        ({"cameras": [SIDE], "camera": FRONT}, "not both"),
        ({"cameras": [FRONT, SIDE | {"width": 5}]}, "width: input should be"),
        ({"base_height": -0.1, "table": {"x": [-0.3, 1], "y": [-1, 1]}}, "must stand beside it"),
    ],
)
def test_a_bad_cell_is_refused_with_its_cause(cell_with, keys, cause):
    with pytest.raises(InputError, match=cause):
        cell_with(**keys)


@pytest.mark.parametrize("engine", ["mujoco", pytest.param("pybullet", marks=pytest.mark.slow)])
def test_an_arm_works_from_below_the_table_top(cell_with, engine):
    scene = scene_of(block("red"), block("blue"))
    assert_clean(episode_of(PUT, scene, GOAL, cell=cell_with(base_height="-20 cm"), engine=engine))
