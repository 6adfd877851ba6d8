"""How a skill is called: as a program was seen to call it, or as its signature suggests."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from caprig.cap.library.declaration import Declaration, Parameter
from caprig.cap.library.records import Usage
from caprig.cap.program.runtime.sandbox import Call
from caprig.cap.rehearsal.episode import start_episode
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.conditions.directions import LINES, SIDES, SPOTS
from caprig.robot.errors import InputError
from caprig.robot.objects.assembly import Assembly
from caprig.sim.scene.layout import Body, draw_layout
from caprig.skills.api.channel import Json

_MOST_USAGES, _LIST_LENGTH, _WIDEST_GRASP = 12, 3, 0.075
_CONTAINERS = {"bowl", "tray", "rack", "bin", "container", "dish", "socket", "drawer"}
_OBJECT_WORDS = {"obj", "object", "name", "item", "part", "thing", "target", "base"}


def observed_usages(name: str, program: str, setup: Setup, seed: int) -> tuple[Usage, ...]:
    """From one rehearsal, which need not succeed."""
    runner = start_episode(program, replace(setup, goal=None), seed)
    runner.execution.look_round()
    held: list[str | None] = []

    def note() -> None:
        track = runner.execution.context.belief.held
        held.append(track.name if track else None)

    def noting(call: Call) -> Json:
        note()
        return runner.execution.handle(call)

    uses = runner.run_through(program, noting).uses
    note()
    found = [
        Usage(arguments=use.arguments, held=held[min(max(use.calls_before, 0), len(held) - 1)])
        for use in uses
        if use.skill == name
    ]
    return tuple({usage.model_dump_json(): usage for usage in found}.values())[:_MOST_USAGES]


def guessed_usages(skill: Declaration, setup: Setup, seed: int) -> tuple[Usage, ...]:
    """One for each kind of object or place that fits the parameters' types and names."""
    bodies, found = draw_layout(setup.scene, setup.cell, seed).bodies, []
    for turn in range(4):
        guess = _Guess(skill, bodies, tuple(setup.cell.work_area.centre.tolist()), turn)
        values = {one.name: guess.value(one) for one in skill.parameters}
        found.append(Usage(arguments={name: value for name, value in values.items() if value is not ...}))
    return tuple({usage.model_dump_json(): usage for usage in found}.values())


class _Guess:
    def __init__(
        self, skill: Declaration, bodies: Sequence[Body], centre: tuple[float, ...], turn: int
    ) -> None:
        self._skill, self._bodies, self._centre, self._turn = skill, bodies, centre, turn
        self._code, self._taken = ast.unparse(skill.function), list[Body]()

    def value(self, parameter: Parameter) -> Json:
        """An ellipsis leaves it to its default."""
        words, default = set(re.split(r"[_\d]+", parameter.name.lower())), parameter.default
        if parameter.choices:
            return parameter.choices[0]
        if isinstance(default, ast.Constant) and isinstance(default.value, str | int | float):
            return default.value
        if default is not None or parameter.passing == "**":
            return ...
        match parameter.sort:
            case "object":
                return {"object": self._objects(parameter, words, 1)[0].name}
            case "objects":
                fixed = parameter.annotation.lower().startswith("tuple") and "..." not in parameter.annotation
                length = parameter.annotation.count(",") + 1 if fixed else _LIST_LENGTH
                names = [body.name for body in self._objects(parameter, words, length)]
                as_text = "Object" not in parameter.annotation
                return {
                    "tuple" if fixed else "list": [name if as_text else {"object": name} for name in names]
                }
            case "place":
                return self._place(parameter)
            case "places":
                corners = [spot for spot in SPOTS if spot.endswith("corner")][:_LIST_LENGTH]
                return {"list": [{"place": {"relation": "at", "where": spot}} for spot in corners]}
            case "point" if parameter.annotation.count("float") != 3:
                return {"tuple": list(self._centre)}
            case "flag":
                return True
            case "whole":
                return 2
            case "text" if text := self._text(parameter, words):
                return text
        raise InputError(
            f"There is no telling what {self._skill.name}() takes as `{parameter.name}`. "
            "Give it a default, or "
            'show a call: under `if __name__ == "__main__":` in its file, or in a program given as --example.'
        )

    def _text(self, parameter: Parameter, words: set[str]) -> str | None:
        for cues, choices in (
            ({"side"}, SIDES),
            ({"direction"}, LINES),
            ({"spot", "corner", "where"}, SPOTS),
        ):
            if words & cues:
                return next(iter(choices))
        if words & {"color", "colour", "kind"}:
            body = self._loose()[0] if self._loose() else self._bodies[0]
            return body.kind if "kind" in words else body.color
        if "slot" in words:
            return next((slot.name for body in self._bodies for slot in body.slots), None)
        is_name = words & {*_OBJECT_WORDS, *_CONTAINERS, *(body.kind for body in self._bodies)}
        if is_name or re.search(rf"\b(?:find|put|pick|on|inside)\({parameter.name}\b", self._code):
            return self._objects(parameter, words, 1)[0].name
        return None

    def _loose(self) -> list[Body]:
        loose = [body for body in self._bodies if not (body.fixed or body.solid.is_container)]
        return [body for body in loose if min(body.solid.size[:2]) <= _WIDEST_GRASP] or loose

    def _objects(self, parameter: Parameter, words: set[str], length: int) -> list[Body]:
        name, words = parameter.name, words | {word.removesuffix("s") for word in words}
        pool, what = [body for body in self._bodies if body.kind in words], "object"
        if not pool and re.search(rf"\b{name}\.slots", self._code):
            pool, what = [body for body in self._bodies if body.slots], "tray with slots"
        elif not pool and re.search(rf"(_drawer|_door|actuate)\({name}\b", self._code):
            pool, what = (
                [body for body in self._bodies if isinstance(body.solid.model, Assembly)],
                "object with joints",
            )
        elif not pool and (words & _CONTAINERS or f"inside({name})" in self._code):
            pool, what = [body for body in self._bodies if body.solid.is_container], "container"
        elif not pool:
            pool = self._loose()
        pool = [body for body in pool if body not in self._taken]
        if not pool:
            raise InputError(
                f"The scene has no {what} to give {self._skill.name}() as `{name}`. Give a --scene that has."
            )
        kinds = list(dict.fromkeys(body.kind for body in pool))
        kind = kinds[self._turn % len(kinds)]
        # Leave one for each later parameter that may want the same kind.
        later = self._skill.parameters[[one.name for one in self._skill.parameters].index(name) + 1 :]
        spare = sum(one.sort == "object" and one.name not in _CONTAINERS for one in later)
        chosen = sorted(pool, key=lambda body: body.kind != kind)[: max(1, min(length, len(pool) - spare))]
        self._taken += chosen
        return chosen

    def _place(self, parameter: Parameter) -> Json:
        places: list[Json] = [{"relation": "at", "where": "left side"}]
        if all(one.sort != "objects" for one in self._skill.parameters) and "find_all" not in self._code:
            places.append({"relation": "at", "where": list(self._centre)})
        if re.search(rf"\b(?:put\([^()]*, |place\(){parameter.name}\b", self._code):
            bowls = [body for body in self._bodies if _is_bowl(body) and body not in self._taken]
            places += [{"relation": "inside", "target": body.name} for body in bowls[:1]]
        return {"place": places[self._turn % len(places)]}


def _is_bowl(body: Body) -> bool:
    return body.solid.is_container and "bowl" in (body.kind, body.solid.shape)
