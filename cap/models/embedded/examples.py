"""The worked examples, and which of them to show for an instruction."""

import ast
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import groupby

import yaml

from caprig.cap.models.embedded.grammar import Grammar, Plan
from caprig.cap.models.embedded.mentions import find_keywords, find_mentions
from caprig.cap.models.embedded.nouns import Nouns
from caprig.cap.models.embedded.vocabulary import STRUCTURE, Role
from caprig.cap.models.interface import Offered, Seen, Solved
from caprig.robot.objects.parts import COLORS, plain_words

_INCIDENTAL = (Role.HOLD, Role.TABLE, Role.ON)
_SIZE, _POSITION = (0.04, 0.04, 0.04), (0.5, 0.0, 0.02)
SCENE = (
    *(
        Seen(f"{color} {kind}", kind, color, _SIZE, _POSITION, container=kind == "bowl")
        for kind in ("block", "bowl")
        for color in COLORS
    ),
    *(Seen(f"{color} cylinder", "cylinder", color, _SIZE, _POSITION) for color in ("white", "black")),
    *(Seen(f"peg {number}", "peg", "white", _SIZE, _POSITION) for number in range(1, 7)),
    Seen("glue stick", "stick", "white", _SIZE, _POSITION),
    Seen("tray", "tray", "gray", _SIZE, _POSITION, container=True, slots=("a", "b", "c")),
)
"""The objects that the examples speak of."""


@dataclass(frozen=True)
class Example:
    """An instruction and the lines of its program; no lines if it should be refused."""

    instruction: str
    lines: tuple[str, ...]
    objects: tuple[Seen, ...] = SCENE
    skills: tuple[Offered, ...] = ()

    @cached_property
    def plan(self) -> Plan:
        grammar = Grammar(self.instruction, self.objects, self.skills)
        plan: Plan = ()
        for line in self.lines:
            plan += ({step.action.text: step for step in grammar.next_steps(plan)}[line],)
        return plan

    @cached_property
    def features(self) -> Counter[str]:
        return _features(self.instruction, self.objects)


@cache
def all_examples() -> tuple[Example, ...]:
    text = files("caprig.cap.models.embedded").joinpath("examples.yaml").read_text()
    return tuple(
        Example(instruction, tuple(lines.splitlines())) for instruction, lines in yaml.safe_load(text).items()
    )


@lru_cache(64)
def as_example(solved: Solved, skills: tuple[Offered, ...]) -> Example | None:
    """A confirmed program, if the grammar can spell it: the model could not follow any other."""
    grammar = Grammar(solved.instruction, solved.objects, skills)
    plan: Plan = ()
    try:
        body = ast.parse(solved.source).body
    except (SyntaxError, ValueError):
        return None
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom) or ast.unparse(node).startswith(
            ("check(", "say(", "'")
        ):
            continue
        steps = {_plain(step.action.code): step for step in grammar.next_steps(plan)}
        if (step := steps.get(_plain(ast.unparse(node)))) is None:
            return None
        plan += (step,)
    lines = tuple(step.action.text for step in plan)
    return Example(solved.instruction, lines, solved.objects, skills) if plan else None


def _plain(code: str) -> str:
    """The same whether an object is given by its name or found first."""
    return re.sub(r"find\(('[^']*')\)", r"\1", ast.unparse(ast.parse(code)))


def nearest_examples(instruction: str, objects: Sequence[Seen], count: int) -> list[Example]:
    """The examples worded most like the instruction, the closest last, where a small model heeds it most."""
    examples = all_examples()
    frequency = Counter(feature for example in examples for feature in example.features)

    def vector(features: Counter[str]) -> dict[str, float]:
        weights = {
            name: n * math.log(len(examples) / frequency[name])
            for name, n in features.items()
            if frequency[name]
        }
        length = math.hypot(*weights.values()) or 1.0
        return {name: weight / length for name, weight in weights.items()}

    wanted = vector(_features(instruction, objects))

    def similarity(example: Example) -> float:
        return sum(weight * wanted.get(name, 0.0) for name, weight in vector(example.features).items())

    return sorted(examples, key=similarity, reverse=True)[:count][::-1]


def _features(instruction: str, objects: Sequence[Seen]) -> Counter[str]:
    """Runs of one to three words of the outline, and the kinds of mention."""
    words = ["^", *_outline(instruction, objects), "$"]
    runs = {" ".join(words[i : i + length]) for length in (1, 2, 3) for i in range(len(words) - length + 1)}
    roles = [one.role for one in find_mentions(instruction, objects) if one.role not in _INCIDENTAL]
    nouns = [role.value for role in roles if role in (Role.OBJECT, Role.ONE_OF, Role.ALL_OF)]
    wholes = Counter({str(sorted(map(str, roles))): 2, f"nouns {nouns}": 3})
    # Sorted, so that rounding cannot break ties differently from one process to the next.
    return Counter(sorted({*runs, *(f"<{role}>" for role in roles)})) + wholes


def _outline(instruction: str, objects: Sequence[Seen]) -> list[str]:
    """Only how it is built, "@ on @": the model copies an example's build, whatever its verbs and nouns."""
    nouns = Nouns(objects)
    text, _ = nouns.take_bare_colors(nouns.take(plain_words(instruction))[0], [])
    found: dict[int, str] = {}
    for word, spellings in STRUCTURE.items():
        found |= {match.start(): word for match in re.finditer(rf"(?<!\w)(?:{spellings})(?!\w)", text)}
    for match, meaning in find_keywords(text):
        if meaning and meaning[0].role not in _INCIDENTAL:
            first = meaning[0]
            found[match.start()] = first.value if first.role is Role.LEVEL else first.role.value
    return [word for word, _ in groupby(word for _, word in sorted(found.items()))]
