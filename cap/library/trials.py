"""A trial of a skill: another scene, other arguments like those of a usage, and the promise as the goal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from caprig.cap.library.declaration import Declaration, Parameter
from caprig.cap.library.records import Usage
from caprig.cap.library.variation import vary
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.conditions.directions import LINES, SIDES, SPOTS
from caprig.monitors.conditions.naming import named, without_number
from caprig.robot.errors import InputError
from caprig.sim.scene.draws import generator
from caprig.sim.scene.entry import Entry
from caprig.sim.scene.layout import Body, draw_layout
from caprig.sim.scene.scene import Scene
from caprig.skills.api.channel import Json

_MOST_DRAWS, _POINTS = 20, 24
_SCALE = (0.8, 1.2)
_FOUR_SIDES = ("left", "right", "top", "bottom")


@dataclass(frozen=True)
class Case:
    """Run on its seed, it is a task like any other."""

    seed: int
    call: str
    program: str
    setup: Setup
    objects: dict[str, list[Body]]
    """Those given as each parameter."""


def draw_case(skill: Declaration, setup: Setup, usages: Sequence[Usage], seed: int) -> Case:
    rng = generator(seed, "trial")
    usage = usages[int(rng.integers(len(usages)))]
    arguments = [entry for text in _texts(usage.arguments) if (entry := _entry_of(text, setup.scene))]
    for _ in range(_MOST_DRAWS):
        try:
            return _Drawing(setup, arguments, seed, rng).case(skill, usage)
        except InputError as error:
            problem = error
    raise InputError(f"No trial of {skill.name}() can be drawn for seed {seed}. {problem}")


class _Drawing:
    def __init__(self, setup: Setup, arguments: list[Entry], seed: int, rng: np.random.Generator) -> None:
        self._setup, self._seed, self._rng = setup, seed, rng
        self._variation = vary(setup.scene, arguments, rng)
        self._bodies = draw_layout(self._variation.scene, setup.cell, seed).bodies
        self._chosen: dict[str, Body] = {}
        self._given: list[Body] = []
        self._words: dict[str, str] = {}
        self._points: list[Sequence[float]] = []
        self._share = rng.random()
        """How long lists are. It is one draw, so that lists that go together stay as long as each other."""

    def case(self, skill: Declaration, usage: Usage) -> Case:
        parts, objects, by_position = [], {}, True
        for parameter in skill.parameters:
            value, self._given = usage.arguments.get(parameter.name, ...), []
            if value is ... or (parameter.default is not None and _is_opaque(value)):
                by_position = False
                continue
            text = self._argument(parameter, value)
            is_keyword = parameter.passing == "keyword" or (
                parameter.passing == "position" and not by_position
            )
            parts.append(
                f"{parameter.name}={text}"
                if is_keyword
                else parameter.passing.removeprefix("position") + text
            )
            objects[parameter.name] = self._given
        call = f"{skill.name}({', '.join(parts)})"
        first = f"pick({self._object(usage.held).name!r})\n" if usage.held else ""
        goal = f"promised({', '.join([f'{LIBRARY}.{skill.name}', *parts])})"
        scene = self._variation.scene.model_copy(update={"goal": goal})
        program = f"from {LIBRARY} import {skill.name}\n\n{first}{call}\n"
        return Case(
            self._seed, call, program, replace(self._setup, scene=scene, goal=goal, constants={}), objects
        )

    def _argument(self, parameter: Parameter, value: Json) -> str:
        if parameter.choices:
            return repr(parameter.choices[int(self._rng.integers(len(parameter.choices)))])
        if parameter.sort == "number" and type(value) is int:
            value = float(value)
        if parameter.sort == "object" and isinstance(value, str):
            return f"find({self._object(value).name!r})"
        return self._code(value)

    def _code(self, value: Json) -> str:
        """Source for a value like this one."""
        match value:
            case {"object": str(name)}:
                return f"find({self._object(name).name!r})"
            case {"place": dict(place)}:
                return self._place(place)
            case {"pose": [list(position), list(quaternion)]}:
                return f"Pose({self._vector(position)}, {[float(part) for part in quaternion]})"
            case {"list": list(items)} | {"tuple": list(items)}:
                if (
                    len(items) in (2, 3)
                    and all(type(item) in (int, float) for item in items)
                    and float in map(type, items)
                ):
                    return str(tuple(self._vector(items)))
                if "list" in value and len(items) > 2 and all(isinstance(item, dict) for item in items):
                    items = items[: 2 + int(self._share * (len(items) - 1))]
                listing = ", ".join(map(self._code, items))
                return f"[{listing}]" if "list" in value else f"({listing}{',' * (len(items) == 1)})"
            case {"dict": list(pairs)}:
                return f"dict([{', '.join(map(self._code, pairs))}])"
            case bool():
                return repr(self._rng.random() < 0.5)
            case int():
                return repr(value - int(self._rng.integers(2)) if value > 1 else value)
            case float():
                return repr(self._scaled(value))
            case str():
                return repr(self._text(value))
            case None:
                return "None"
        raise InputError(
            f"Other arguments like {value!r:.80} cannot be made up. Give that parameter a default."
        )

    def _scaled(self, number: float) -> float:
        return round(number * float(self._rng.uniform(*_SCALE)), 4)

    def _object(self, name: str) -> Body:
        """One like it, and the same one each time."""
        if name not in self._chosen:
            scene = self._setup.scene
            if (entry := _entry_of(name, scene, loosely=True)) is None:
                raise InputError(f"The scene has no {name!r}.")
            alike = {
                self._variation.entries[other.name].name
                for other in scene.objects
                if _likeness(other, scene) == _likeness(entry, scene)
            }
            pool = [
                b for b in self._bodies if without_number(b.name) in alike and b not in self._chosen.values()
            ]
            if not pool:
                raise InputError(f"The scene has too few objects like the {name}.")
            self._chosen[name] = pool[int(self._rng.integers(len(pool)))]
        self._given.append(self._chosen[name])
        return self._chosen[name]

    def _text(self, text: str) -> str:
        entry, colors = _entry_of(text, self._setup.scene), self._variation.colors
        if entry and text != entry.part().kind:
            return self._object(text).name
        if text in colors:
            first = next(e for e in self._variation.entries.values() if e.colors == (colors[text],))
            return self._another(
                text,
                [
                    body.color
                    for body in self._bodies
                    if body.kind == first.kind and body.color in colors.values()
                ],
            )
        if text in SIDES:
            return self._another(text, _FOUR_SIDES)
        corners = [spot for spot in SPOTS if spot.endswith("corner") == text.endswith("corner")]
        for family in (list(LINES), corners, *self._slot_families()):
            if text in family:
                return self._another(text, family)
        return text

    def _another(self, word: str, family: Sequence[str]) -> str:
        """Words that differed still do."""
        if word not in self._words:
            free = [other for other in family if other not in self._words.values()]
            self._words[word] = str(self._rng.choice(free)) if free else word
        return self._words[word]

    def _slot_families(self) -> Iterator[list[str]]:
        """Slots of one size can stand in for each other."""
        for body in self._bodies:
            for slot in body.slots:
                yield [other.name for other in body.slots if np.allclose(other.size, slot.size, atol=0.002)]

    def _place(self, place: Json) -> str:
        match place:
            case {"relation": "at", "where": str(spot)}:
                return f"at({self._text(spot)!r})"
            case {"relation": "at", "where": [_, _]}:
                return f"at({tuple(self._free_point())})"
            case {"relation": "on" | "inside" as relation, "target": str(target)}:
                return f"{relation}({self._object(target).name!r})"
            case {"relation": "slot", "target": str(target), "slot": str(slot)}:
                family = next((names for names in self._slot_families() if slot in names), [slot])
                return f"find({self._object(target).name!r}).slots[{self._another(slot, family)!r}]"
            case {"relation": "beside", "target": str(target), "side": str(side), "gap": float(gap)}:
                return f"beside({self._object(target).name!r}, {self._text(side)!r}, {self._scaled(gap)})"
        raise InputError(f"{place!r:.80} is no place.")

    def _vector(self, numbers: list[float]) -> list[float]:
        """A point over the table becomes another one. Anything else is taken for an offset."""
        area = self._setup.cell.work_area
        if np.all(np.abs(np.array(numbers[:2]) - area.centre) <= area.half + 0.05):
            return [*self._free_point(), *map(float, numbers[2:])]
        return [self._scaled(number) for number in numbers]

    def _free_point(self) -> list[float]:
        area = self._setup.cell.work_area
        taken = [(body.solid.position[:2], body.solid.radius) for body in self._bodies]
        taken += [(np.array(point), 0.04) for point in self._points]
        points = area.centre + 0.8 * area.half * self._rng.uniform(-1, 1, (_POINTS, 2))
        best = max(
            points,
            key=lambda p: min((float(np.linalg.norm(p - at)) - radius for at, radius in taken), default=0),
        )
        self._points.append(point := [round(float(axis), 3) for axis in best])
        return point


def _entry_of(name: str, scene: Scene, loosely: bool = False) -> Entry | None:
    for entry in scene.objects:
        if name in entry.names(int(entry.count.max)):
            return entry
    found = [
        entry
        for entry in scene.objects
        for color in entry.colors
        if named([_Look(entry.name, entry.part().kind, color)], name)
    ]
    return found[0] if found and (loosely or (len(set(map(id, found))) == 1)) else None


@dataclass(frozen=True)
class _Look:
    name: str
    kind: str
    color: str


def _likeness(entry: Entry, scene: Scene) -> object:
    """One in a pile keeps its part, since the skill may be about that pile."""
    in_pile = entry.on_top_of or any(entry in scene.beneath(other) for other in scene.objects)
    tilt = entry.angles[:2] if entry.angles else (0, 0)
    return entry.name if in_pile else (entry.part().kind, entry.shape, entry.fixed, tilt, tuple(entry.slots))


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _is_opaque(value: Json) -> bool:
    return isinstance(value, dict) and "other" in value
