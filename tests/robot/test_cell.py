import shutil
from pathlib import Path

import pytest
from staging import ON, PUT, episode_of

import caprig.robot
from caprig.robot.errors import InputError
from caprig.robot.model.cell import load_cell

ROBOT = Path(caprig.robot.__file__).parent


@pytest.fixture
def own_cell(tmp_path):
    """A cell file with its own arm profile, after these replacements in the profile."""

    def make(*replacements):
        profile = (ROBOT / "arms/panda.yaml").read_text()
        for old, new in replacements:
            profile = profile.replace(old, new)
        (tmp_path / "mine.yaml").write_text(profile)
        shutil.copy(ROBOT / "arms/panda.urdf", tmp_path)
        (tmp_path / "cell.yaml").write_text(
            (ROBOT / "cells/built_in.yaml").read_text().replace("panda", "mine.yaml")
        )
        return load_cell(tmp_path / "cell.yaml")

    return make


def test_another_gripper_needs_only_data(own_cell):
    cell = own_cell(
        ("0.014, 0.046]", "0.012, 0.08]"), ("0.1034", "0.137"), ("max_width: 0.08", "max_width: 0.11")
    )
    assert cell.arm.gripper.throat == pytest.approx(0.071)
    assert episode_of(PUT, goal=ON, cell=cell).success


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("home: [0, ", "home: [", "home needs 7 values"),
        ("urdf: panda.urdf", "urdf: gone.urdf", "line 2: urdf: there is no file"),
        ("link: panda_link7", "link: panda_lnk7", "Did you mean 'panda_link7'"),
        ("panda_joint3", "elbow", "joints must be those of"),
    ],
)
def test_a_wrong_profile_names_its_fault(own_cell, old, new, message):
    with pytest.raises(InputError, match=message):
        episode_of(PUT, cell=own_cell((old, new)))
