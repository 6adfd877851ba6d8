import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import block

from caprig.cap.rehearsal.episode import play, start_world
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.robot.errors import InputError
from caprig.sim.scene.scene import Scene, load_scene
from caprig.sim.scene.text import scene_text
from caprig.sim.scene.variables import Choice, fill

DOCS = Path(__file__).parents[2] / "docs" / "scenes.md"
SHOWN = re.search(r"```yaml\n(variables:.*?)```", DOCS.read_text(), re.DOTALL)[1]


@pytest.fixture
def read(tmp_path):
    def parse(text):
        (tmp_path / "scene.yaml").write_text(text)
        return load_scene(tmp_path / "scene.yaml")

    return parse


def test_one_draw_fills_the_instruction_the_goal_the_objects_and_the_constants(read):
    scene, seen = read(SHOWN), set()
    for seed in range(150):
        drawn, (color, other, side, gap) = scene.for_seed(seed), scene.constants(seed).values()
        amount = {0.03: "a little", 0.12: "a lot"}[gap]
        assert drawn.instruction == f"put the {color} block {amount} to the {side} of the {other} block"
        assert drawn.goal == f'is_at("{color} block", beside("{other} block", "{side}", {gap}))'
        assert [entry.colors for entry in drawn.objects] == [(color,), (other,)]
        seen.add((color, other, side, gap))
    assert len(seen) == 3 * 2 * 2 * 2


def test_constants_reach_the_program_and_are_type_checked(read, cell):
    scene = read(SHOWN)
    setup = Setup(scene, cell, scene.goal, use_catalogue=False)
    program = 'put(find("block", COLOR), beside(find("block", OTHER), SIDE, GAP))'
    assert play(program, setup, 5000)[0].success
    found = vet_for(f"{program}\nwait(SIDE)\nsay(gap)\n", setup)
    assert [finding.line for finding in found] == [2, 3] and "COLOR, OTHER, SIDE, GAP" in found[1].message


def test_a_template_is_written_back_as_one(read):
    scene = read(SHOWN)
    copy = read(scene_text(scene))
    assert copy == scene and copy.for_seed(3) == scene.for_seed(3) != scene.for_seed(4)


def test_a_dollar_sign_is_plain_text_without_variables(read):
    scene = read("instruction: earn $money\nobjects: [{name: $5 block, shape: box, size: 0.04}]").for_seed(0)
    assert (scene.instruction, scene.objects[0].name) == ("earn $money", "$5 block")


def test_layouts_are_drawn_until_one_meets_the_given(cell):
    left = 'Condition("left", lambda: find("block").position[1] > 0.15, [])'
    scene = Scene.model_validate({"given": left, "objects": [block("red")]})
    assert all(
        start_world(Setup(scene, cell), s)[0].layout.bodies[0].solid.position[1] > 0.15 for s in range(4)
    )
    never = Scene.model_validate({"given": left, "objects": [block("red", position=[0.5, 0])]})
    with pytest.raises(InputError, match="meets the scene's `given`"):
        start_world(Setup(never, cell), 0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[red, green, blue]", "[red, green, mauve]", r"line \d+: color: 'mauve' is not a colour"),
        ("[red, green, blue]", "[red]", "need more choices"),
        ("[red, green, blue]", "[red, red, blue]", "list each choice once"),
        ("[left, right]", "[left, 3]", "line 3: .*all numbers or all words"),
        ("[left, right]", "['a\"), b', c]", "a few plain words"),
        ("[left, right]", "{min: 1, max: 2}", "not a range"),
        ("  side:", "  color:", "'color' is given twice"),
        ("  side:", "  2nd:", "'2nd' is not a name"),
        ("the $side of", "the $sied of", "Did you mean 'side'"),
        ("name: $other", "name: $otter", "Did you mean 'other'"),
    ],
)
def test_bad_variables_are_named_when_the_file_is_read(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(SHOWN.replace("size: 0.04}", "size: 0.04, color: $color}").replace(old, new))


_WORDS = st.sampled_from(["a", "a, b", "$a", "${b}", "1", "1e999", "red", "choices", "value", "", ","])
_DATA = st.recursive(
    _WORDS | st.none(), lambda s: st.lists(s, max_size=3) | st.dictionaries(_WORDS, s), max_leaves=6
)


@settings(max_examples=150)
@given(st.dictionaries(_WORDS, _DATA, max_size=2) | _DATA, st.just([block("red") | {"name": "$a"}]) | _DATA)
def test_any_variables_give_a_scene_or_a_message(variables, objects):
    with suppress(ValueError):
        scene = Scene.model_validate({"variables": variables, "objects": objects})
        assert scene.for_seed(0).variables is None


@given(st.text("ab${} 1", max_size=12))
def test_doubled_dollars_stay_text(text):
    assert fill(text.replace("$", "$$"), {"a": Choice(value="x")}) == text
