import re
from pathlib import Path

import pytest
from staging import world_of

from caprig.cap.program.reference import api_reference
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.robot.model.cell import built_in_cell, load_cell
from caprig.sim.scene.scene import load_scene

ROOT = Path(__file__).parents[1]


def first_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def test_the_api_page_is_current():
    assert first_block("docs/api.md", "python") == api_reference(), "run `make docs`"


@pytest.mark.parametrize("page", ["README.md", "docs/programs.md"])
def test_the_program_shown_passes_the_check(page):
    assert vet_for(first_block(page, "python"), Setup(load_scene("default"), built_in_cell())) == []


def test_the_scene_and_the_cell_shown_make_a_world(tmp_path):
    (tmp_path / "scene.yaml").write_text(first_block("docs/scenes.md", "yaml"))
    (tmp_path / "cell.yaml").write_text(first_block("docs/robot.md", "yaml"))
    truth = world_of(load_scene(tmp_path / "scene.yaml"), cell=load_cell(tmp_path / "cell.yaml")).truth()
    assert {"green block", "can 1", "tray"} <= set(truth)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
