import math
from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from caprig.monitors.conditions import terms as c
from caprig.monitors.conditions.judge import Judge
from caprig.robot.geometry.mesh import revolved
from caprig.robot.geometry.transforms import rotation_from_rpy, transform
from caprig.robot.model.cell import built_in_cell
from caprig.robot.objects.mesh_model import MeshModel
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.slots import Slot
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import ObjectState, WorldState


def thing(name, position, shape="box", size=(0.04, 0.04, 0.04), on=(), rpy=(0, 0, 0), **state):
    solid = Solid(SHAPES[shape](size), transform(position, rotation_from_rpy(rpy)))
    defaults = {"slots": (), "on_table": not on, "rests_on": frozenset(on), "held": False, "at_rest": True}
    return ObjectState(name, "block", "red", solid, **defaults | state)


BASE = thing("base", (0.5, 0, 0.02))
BOWL = thing("bowl", (0.5, 0.2, 0.02), "bowl", (0.14, 0.14, 0.04))
UNDER = thing("under", (0.5, 0.2, 0.024), on=["bowl"])
TRAY = thing(
    "tray",
    (0.5, -0.2, 0.01),
    "tray",
    (0.2, 0.1, 0.02),
    rpy=(0, 0, math.pi / 2),
    slots=(Slot("a", (0.05, 0), (0.06, 0.06)),),
)
ON, INSIDE, SLOT = c.On(target="base"), c.Inside(target="bowl"), c.InSlot(target="tray", slot="a")
LEFT = c.Beside(target="base", side="left", gap=0.03)


def judged(condition, *things, error=0.0):
    objects = {one.name: one for one in (BASE, BOWL, UNDER, TRAY, *things)}
    return Judge(WorldState(objects, error), built_in_cell().work_area)(condition).holds


@pytest.mark.parametrize(
    ("place", "position", "on", "holds"),
    [
        (ON, (0.519, 0, 0.06), ["base"], True),
        (ON, (0.521, 0, 0.06), ["base"], False),
        (ON, (0.5, 0, 0.1), ["under"], False),
        (INSIDE, (0.53, 0.2, 0.024), ["bowl"], True),
        (INSIDE, (0.5, 0.2, 0.064), ["under"], True),
        (INSIDE, (0.515, 0.2, 0.064), ["under", "bowl"], True),
        (INSIDE, (0.555, 0.2, 0.06), ["bowl"], False),
        (INSIDE, (0.6, 0.2, 0.02), [], False),
        (c.On(target="bowl"), (0.53, 0.2, 0.024), ["bowl"], True),
        (SLOT, (0.5, -0.125, 0.024), ["tray"], True),
        (SLOT, (0.5, -0.19, 0.024), ["tray"], False),
        (c.At(where=(0.4, 0.1)), (0.419, 0.1, 0.02), [], True),
        (c.At(where=(0.4, 0.1)), (0.421, 0.1, 0.02), [], False),
        (c.At(where=(0.5, 0.0)), (0.5, 0, 0.06), ["base"], False),
        (c.At(where="top left corner"), (0.58, 0.23, 0.02), [], True),
        (c.At(where="top left corner"), (0.57, 0.23, 0.02), [], False),
        (c.At(where="right side"), (0.5, -0.21, 0.02), [], True),
        (LEFT, (0.519, 0.089, 0.02), [], True),
        (LEFT, (0.5, 0.091, 0.02), [], False),
        (LEFT, (0.521, 0.07, 0.02), [], False),
        (LEFT, (0.5, -0.07, 0.02), [], False),
    ],
)
def test_places_have_the_stated_tolerances(place, position, on, holds):
    assert judged(c.IsAt(obj="it", place=place), thing("it", position, on=on)) is holds


@pytest.mark.parametrize(
    ("state", "holds"), [({"held": True}, False), ({"at_rest": False}, False), ({"doubt": "is hidden"}, None)]
)
def test_at_a_place_means_seen_released_and_at_rest(state, holds):
    assert judged(c.IsAt(obj="it", place=ON), thing("it", (0.5, 0, 0.06), on=["base"], **state)) is holds


def test_a_measure_too_near_its_limit_is_unknown_and_tol_moves_the_limit():
    it, place = thing("it", (0.419, 0.1, 0.02)), c.At(where=(0.4, 0.1))
    assert [
        judged(c.IsAt(obj="it", place=place, tol=tol), it, error=0.003) for tol in (None, 0.03, 0.01)
    ] == [None, True, False]


def test_unknown_is_neither_true_nor_false():
    yes, no = c.Upright(obj="base"), c.Holding(obj="base")
    unknown, it = c.Upright(obj="it"), thing("it", (0.4, 0, 0.02), doubt="is hidden")
    cases = {
        ("not", unknown): None,
        ("all", yes, unknown): None,
        ("all", unknown, no): False,
        ("any", unknown, yes): True,
        ("any", no, unknown): None,
        ("not", no): True,
    }
    assert {case: judged(c.Combined(test=case[0], parts=case[1:]), it) for case in cases} == cases


@pytest.mark.parametrize(
    ("direction", "points", "holds"),
    [
        ("horizontal", [(0.4, -0.1), (0.419, 0), (0.4, 0.1)], True),
        ("horizontal", [(0.4, -0.1), (0.421, 0), (0.4, 0.1)], False),
        ("horizontal", [(0.4, -0.1), (0.417, 0), (0.434, 0.1)], True),
        ("horizontal", [(0.4, -0.1), (0.43, 0), (0.46, 0.1)], False),
        ("vertical", [(0.4, 0.1), (0.5, 0.1), (0.6, 0.1)], True),
        ("diagonal", [(0.4, 0.1), (0.5, 0.0), (0.6, -0.1)], True),
        ("diagonal", [(0.4, 0.1), (0.5, 0.1), (0.6, 0.1)], False),
    ],
)
def test_lines(direction, points, holds):
    things = [thing(name, (*point, 0.02)) for name, point in zip("abc", points, strict=True)]
    assert judged(c.LinedUp(objs=tuple("abc"), direction=direction), *things) is holds


def test_a_tower_is_stacked_in_any_order_and_is_no_line():
    tower = thing("a", (0.5, 0, 0.06), on=["base"]), thing("b", (0.5, 0, 0.1), on=["a"])
    assert judged(c.Stacked(objs=("b", "base", "a")), *tower) is True
    assert judged(c.Stacked(objs=("b", "base")), *tower) is False
    assert judged(c.LinedUp(objs=("b", "base", "a"), direction="vertical"), *tower) is False


@pytest.mark.parametrize(("degrees", "holds"), [(9, True), (11, False), (90, False)])
def test_upright(degrees, holds):
    it = thing("it", (0.4, 0, 0.03), "cylinder", rpy=(math.radians(degrees), 0, 0))
    assert judged(c.Upright(obj="it"), it) is holds


def test_conditions_read_as_plain_words():
    data = {
        "test": "not",
        "parts": [{"test": "is_at", "obj": "can", "place": LEFT.model_dump(), "tol": 0.005}],
    }
    words = "it is not so that the can is 3 cm from the left side of the base, within 0.5 cm"
    assert str(TypeAdapter(c.Condition).validate_python(data)) == words


def vessel(*profile):
    model = MeshModel.centred(revolved(profile))
    return replace(thing("vessel", (0, 0, 0)), solid=Solid(model, transform((0.3, 0, model.size[2] / 2))))


BASKET = vessel((0, 0), (0.07, 0), (0.07, 0.13), (0.065, 0.13), (0.065, 0.01), (0, 0.01))
IN_VESSEL = c.IsAt(obj="it", place=c.Inside(target="vessel"))


@pytest.mark.parametrize(("raised", "holds"), [(0.008, True), (0.04, False)])
def test_a_mesh_may_hold_its_contents_a_little_above_the_floor_that_shows(raised, holds):
    bottle = thing("it", (0.3, 0, 0.135 + raised), "cylinder", (0.04, 0.04, 0.25), on=["vessel"])
    assert judged(IN_VESSEL, BASKET, bottle) is holds


@pytest.mark.parametrize(("dip", "holds"), [(0.015, False), (0.035, None), (0.045, True)])
def test_something_long_must_plainly_dip_below_the_rim(dip, holds):
    bar = thing("it", (0.3, 0, 0), size=(0.16, 0.02, 0.02), on=["vessel"], rpy=(0, 0.5, 0))
    bar = replace(
        bar, solid=bar.solid.at(transform((0.3, 0, 0.13 - dip - bar.solid.bottom), bar.solid.rotation))
    )
    assert judged(IN_VESSEL, BASKET, bar, error=0.003) is holds


@pytest.mark.parametrize(
    ("z", "on", "holds"), [(0.03, ["vessel"], True), (0.08, ["vessel"], None), (0.3, [], None)]
)
def test_what_is_wedged_or_seems_to_hover_is_not_known_to_be_upright(z, on, holds):
    it = thing("it", (0.3, 0, z), on=on, on_table=False)
    assert judged(c.Upright(obj="it"), BASKET, it, error=0.003) is holds


def test_what_has_an_end_on_the_table_is_not_in_the_bowl_however_the_two_are_fitted():
    bar = thing("it", (0.55, 0.2, 0.026), size=(0.16, 0.03, 0.02), on=["bowl"], rpy=(0, 0.2, 0))
    assert judged(c.IsAt(obj="it", place=INSIDE), bar, error=0.003) is False


@pytest.mark.parametrize(
    ("z", "error", "holds"), [(0.04, 0.0, True), (0.05, 0.003, None), (0.062, 0.0, False)]
)
def test_a_block_may_be_wedged_between_the_wall_and_other_contents(z, error, holds):
    it = thing("it", (0.54, 0.2, z), on=["bowl"], rpy=(0, 0.6, 0))
    assert judged(c.IsAt(obj="it", place=INSIDE), it, error=error) is holds


@pytest.mark.parametrize(("was_struck", "holds"), [(False, True), (True, None)])
def test_something_unknown_against_a_struck_bowl_may_be_its_raised_side(was_struck, holds):
    stranger = thing("stranger", (0.5, 0.289, 0.02), is_stranger=True)
    bowl = replace(BOWL, was_struck=was_struck)
    assert judged(c.IsAt(obj="under", place=INSIDE), bowl, stranger, error=0.003) is holds
