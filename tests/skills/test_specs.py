"""A skill is declared once, and the rest follows."""

from typing import Literal

import pytest
from staging import PUT, block, episode_of, scene_of, two_blocks

from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.diagnosis.symbolic import SymbolicExecutor
from caprig.monitors.conditions.terms import Upright
from caprig.skills.api import channel, encoding
from caprig.skills.api.generate import call_source, generated
from caprig.skills.api.spec import ObjectArgument, OptionalNumber, SkillSpec
from caprig.skills.api.values import Object, ObjectLike
from caprig.skills.runtime.parsing import parse_request


class Tap(SkillSpec):
    """Touch its top."""

    call: Literal["tap"] = "tap"
    obj: ObjectArgument
    force: OptionalNumber = None

    def effects(self, objects):
        return [Upright(obj=self.obj)]

    def run(self, context, pick_place):
        raise NotImplementedError


def test_the_generated_files_are_up_to_date():
    for file, text in generated().items():
        assert file.read_text() == text, "run `make docs`"


def test_a_new_skills_function_sends_what_its_spec_accepts(monkeypatch):
    monkeypatch.setattr(
        channel, "_connection", lambda call, arguments: sent.append(Tap(call=call, **arguments))
    )
    sent, namespace = [], {"ask": channel.ask, "encoding": encoding, "ObjectLike": ObjectLike}
    exec(call_source(Tap), namespace)
    namespace["tap"](Object("cup", "cup", "red"), force=3)
    assert sent == [Tap(obj="cup", force=3.0)] and namespace["tap"].__doc__ == "Touch its top."


def test_a_field_that_programs_cannot_give_is_named():
    class Spin(Tap):
        turns: int = 1

    with pytest.raises(TypeError, match=r"Spin\.turns needs an Argument"):
        call_source(Spin)


@pytest.mark.parametrize("extra", [{"up": "sideways"}, {"yaw": float("nan")}, {"speed": 1}])
def test_a_request_is_validated_by_its_spec(extra):
    arguments = {"obj": "cup", "place": {"relation": "on", "target": "plate"}}
    assert parse_request("put", arguments | {"up": "-z"}).up == "-z"
    with pytest.raises(ValueError, match=next(iter(extra))):
        parse_request("put", arguments | extra)


def test_symbolic_execution_applies_effects_and_stops_at_a_precondition(cell):
    executor = SymbolicExecutor.of(Setup(two_blocks(), cell), 0)
    assert executor.sketch(PUT).table.objects["red block"].rests_on == {"blue block"}
    assert executor.sketch('home()\npush("red block", on("blue block"))').crashed_at == 2


def test_a_way_up_that_is_no_axis_is_refused_with_the_choices():
    episode = episode_of('put("red block", at("center"), up="top")', scene_of(block("red")))
    assert "'top' is not a way up" in episode.failure.message and "+z" in episode.failure.message
