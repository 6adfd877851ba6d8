import contextlib
import itertools

import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from staging import block, bowl, scene_of, world_of

from caprig.robot.errors import InputError
from caprig.robot.objects.footprint import footprint, separation
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import load_scene

CONTRACT = """\
instruction: put the red block on the blue block
goal: is_at("red block", on("blue block"))
objects:
  - {name: red block, shape: box, size: [0.04, 0.04, 0.04], color: red}
  - {name: blue block, shape: box, size: [0.05, 0.05, 0.05], color: blue, position: [0.5, 0.1], yaw: 0.3}
  - {name: green block, shape: box, size: [0.03, 0.03, 0.03], color: green, on_top_of: blue block}
  - {name: yellow bowl, shape: bowl, size: [0.14, 0.14, 0.04], color: yellow}
"""


@pytest.fixture
def read(tmp_path):
    def load(text):
        (tmp_path / "scene.yaml").write_bytes(text.encode())
        return load_scene(tmp_path / "scene.yaml")

    return load


def test_objects_start_where_the_file_says_and_stay_there(read):
    world = world_of(read(CONTRACT))
    world.wait(1.0)
    truth = world.truth()
    assert truth["blue block"].solid.position == pytest.approx((0.5, 0.1, 0.025), abs=3e-4)
    assert truth["blue block"].solid.yaw == pytest.approx(0.3, abs=1e-3)
    assert truth["green block"].solid.position == pytest.approx((0.5, 0.1, 0.065), abs=5e-4)
    assert (truth["green block"].rests_on, truth["green block"].on_table) == ({"blue block"}, False)
    assert [thing.kind for thing in truth.values()] == ["block", "block", "block", "bowl"]
    assert all(thing.at_rest for thing in truth.values())


def test_a_file_as_people_type_it_reads_the_same(read):
    typed = CONTRACT.replace("shape: box", "Shape: Box").replace("0.04, 0.04, 0.04", "4e-2, .04, 0.040")
    assert read("\ufeff" + typed.replace("\n", "\r\n").replace("goal: ", "goal:\xa0")) == read(CONTRACT)
    assert read("objects: [{name: grey cube 2, shape: box, size: 0.04}]").catalogue()[0].colors == ("gray",)


def test_a_goal_that_is_a_list(read):
    goal = '[is_at(b, on("blue block")) for b in find_all("block", "red")]'
    objects = CONTRACT.split("\n", 2)[2]
    with pytest.raises(InputError, match=r"line 1: .*single quotes"):
        read(f"goal: {goal}\n{objects}")
    assert read(f"goal: '{goal}'\n{objects}").goal == goal
    assert read(f'goal:\n- upright("a")\n- holding("b")\n{objects}').goal == '[upright("a"), holding("b")]'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.05, 0.05, 0.05]", "[50, 50, 50]", "line 5: size: .*Sizes are in metres"),
        ("color: red", "colour: red", "line 4: unknown key 'colour'. Did you mean 'color'"),
        ("color: red", "color: tael", "line 4: .*'tael' is not a colour"),
        ("color: red", "color: red, color: blue", "line 4: the key 'color' is given twice"),
        ("shape: bowl", "shape: cone", "line 7: .*'cone' is not a shape"),
        ("0.14, 0.14", "0.14, 0.2", "line 7: .*round"),
        ("yaw: 0.3", "yaw: .nan", "line 5: yaw"),
        ("of: blue block", "of: blue blok", "Did you mean 'blue block'"),
        ("of: blue block", "of: green block", "on_top_of itself"),
        ("name: red block", "name: Blue Block", "two objects are named 'blue block'"),
        ("color: red", "color: red, count: 500", "at most 60 objects"),
        ("color: red", "color: red, position: [0.51, 0.1]", "overlaps"),
        ("color: red", "color: red, count: 9, region: {x: [0.4, 0.41], y: [0, 0.01]}", "no room"),
        ("objects:", "version: 2\nobjects:", "line 3: .*newer caprig"),
        ("color: yellow}", "color: yellow", "line 8"),
    ],
)
def test_a_fault_is_named_with_its_place(read, cell, old, new, message):
    with pytest.raises(InputError, match=message):
        draw_layout(read(CONTRACT.replace(old, new, 1)), cell, 0)


VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 2, 0.04, 0.1, 1e30, "box", "tray", "red", "blue block", "", "\0"]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["min", "max", "choices", "x", "y", "position"]), inner, max_size=3)
    ),
    max_leaves=6,
)
KEYS = "name shape size color kind position yaw rpy on_top_of region count mass friction fixed slots file"


@given(st.integers(0, 3), st.dictionaries(st.sampled_from(KEYS.split()), VALUES, min_size=1, max_size=2))
@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_edit_gives_a_sound_layout_or_one_message(read, cell, index, changes):
    data = yaml.safe_load(CONTRACT)
    data["objects"][index] |= changes
    with contextlib.suppress(InputError):
        for body in draw_layout(read(yaml.safe_dump(data)), cell, 0).bodies:
            assert np.isfinite(body.solid.T_base_solid).all() and body.mass > 0 and body.solid.bottom > -0.002


def test_random_layouts_are_apart_in_the_work_area_and_differ_by_seed(cell):
    layouts = [draw_layout(load_scene("default"), cell, seed) for seed in range(20)]
    for layout in layouts:
        for first, second in itertools.combinations(layout.bodies, 2):
            assert separation(footprint(first.solid), footprint(second.solid)) > 0.009
        for body in layout.bodies:
            assert (np.abs(body.solid.position[:2] - cell.work_area.centre) <= cell.work_area.half).all()
    for draw in (
        lambda a: a.bodies[0].solid.yaw,
        lambda a: a.bodies[0].mass,
        lambda a: a.bodies[0].friction,
        lambda a: a.sensing,
    ):
        assert len(set(map(draw, layouts))) == 20


def test_ranges_choices_and_counts(cell):
    entry = {"name": "block", "shape": "box", "size": {"min": 0.025, "max": 0.06}, "count": [2, 4]}
    scene = scene_of(entry | {"color": ["red", "green", "blue", "pink"], "mass": {"choices": [0.1, 0.2]}})
    layouts = [draw_layout(scene, cell, seed).bodies for seed in range(20)]
    assert {len(bodies) for bodies in layouts} == {2, 3, 4}
    for bodies in layouts:
        assert [body.name for body in bodies] == [f"block {n + 1}" for n in range(len(bodies))]
        assert sorted(bodies, key=lambda body: -body.solid.position[1]) == list(bodies)
        assert len({body.color for body in bodies}) == len(bodies)
        assert all(
            len(set(b.solid.size)) == 1 and 0.025 <= b.solid.size[0] <= 0.06 and b.mass in (0.1, 0.2)
            for b in bodies
        )


@pytest.mark.parametrize("where", [{"on_top_of": "blue bowl"}, {"position": [0.51, 0.0]}])
def test_an_object_can_start_in_a_bowl(where):
    truth = world_of(scene_of(bowl("blue", position=[0.5, 0]), block("red", **where))).truth()
    assert truth["red block"].rests_on == {"blue bowl"}
    assert truth["red block"].solid.bottom == pytest.approx(0.004, abs=5e-4)


def test_a_mesh_is_centred_and_scaled(read, tmp_path):
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in ((1, 1, 1), (3, 1, 1), (1, 2, 1), (1, 1, 2)))
    (tmp_path / "wedge.obj").write_text(corners + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    text = (
        "objects: [{name: wedge, shape: mesh, file: wedge.obj, size: [0.06, 0.05, 0.04], position: [0.5, 0]}]"
    )
    wedge = world_of(read(text)).truth()["wedge"]
    assert wedge.on_table and wedge.solid.position == pytest.approx((0.5, 0, 0.02), abs=5e-4)
    (tmp_path / "broken.obj").write_text("not a mesh")
    with pytest.raises(InputError, match="has no triangles"):
        read(text.replace("wedge.obj", "broken.obj"))
