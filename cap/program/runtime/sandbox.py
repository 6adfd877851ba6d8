"""Running an untrusted program in a confined process that can only ask a handler for skills."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from itertools import islice

from caprig.cap.program.failure import Failure, Stop
from caprig.cap.program.library import NO_BUNDLE, Bundle
from caprig.cap.program.runtime.connection import ChildConnection
from caprig.cap.program.runtime.launcher import shut_down
from caprig.cap.program.runtime.limits import Limits
from caprig.cap.program.runtime.variables import MAX_CHARACTERS, MAX_VARIABLES
from caprig.cap.program.runtime.wire import WireError, pack
from caprig.skills.api.channel import Json, NotFoundError
from caprig.skills.api.postconditions import USE

__all__ = ["Call", "Handler", "Limits", "Outcome", "Use", "evaluate_goal", "run_program", "shut_down"]

_DEFAULT_LIMITS = Limits()


@dataclass(frozen=True)
class Call:
    """One request of a program. It is plain, finite JSON, but the handler must validate what it says."""

    name: str
    arguments: dict[str, Json]
    line: int | None
    """The innermost line of the program."""
    variables: dict[str, str]
    """The program's variables at that line, each as a short text."""
    lines: tuple[int, ...] = ()
    """`line`, then the lines of the program whose calls led to it."""


Handler = Callable[[Call], Json]
"""Answers a call. NotFoundError and ValueError are raised again inside the program; Stop ends it."""


@dataclass(frozen=True)
class Use:
    """One call of a `@skill` function, as the program reported it."""

    skill: str
    arguments: dict[str, Json]
    calls_before: int
    """How many the handler had been given by then."""


@dataclass(frozen=True)
class Outcome:
    failure: Failure | None
    output: str
    variables: dict[str, str]
    """At the end, or where the program failed."""
    lines: tuple[int, ...] = ()
    """As in a `Call`, where the program failed."""
    uses: tuple[Use, ...] = ()
    reached: frozenset[int] = frozenset()
    """The lines of the program that ran."""


def run_program(
    source: str,
    handler: Handler,
    *,
    seed: int,
    limits: Limits = _DEFAULT_LIMITS,
    constants: Mapping[str, Json] | None = None,
    bundle: Bundle = NO_BUNDLE,
) -> Outcome:
    """Run `source` to its end, with its random generators seeded and `constants` defined."""
    run = _Run(source, handler, limits, bundle)
    failure = run.complete(seed=seed, goal=False, constants=dict(constants or {}))
    lines = run.lines if failure else ()
    return Outcome(failure, run.output, run.variables, lines, tuple(run.uses), frozenset(run.reached))


def evaluate_goal(
    expression: str, handler: Handler, *, limits: Limits = _DEFAULT_LIMITS, bundle: Bundle = NO_BUNDLE
) -> list[Json] | Failure:
    """A goal's conditions as plain data.

    The expression is evaluated first. Then comes one call named "bound", and only after it are users' own
    conditions tested, so the handler can answer from the starting scene before it and the last one after.
    """
    run = _Run(expression.strip(), handler, limits, bundle)
    if failure := run.complete(seed=0, goal=True, constants={}):
        return failure
    return run.conditions or Failure("exception", None, "The goal gave no condition.")


class _Run:
    def __init__(self, source: str, handler: Handler, limits: Limits, bundle: Bundle) -> None:
        self._source, self._handler, self._limits = source, handler, limits
        self._bundle = bundle
        self._within: Json = None
        self.uses: list[Use] = []
        self.reached: set[int] = set()
        self._calls = 0
        self._line: int | None = None
        self._last_line = source.count("\n") + source.count("\r") + 1
        self.lines: tuple[int, ...] = ()
        self.output = ""
        self.variables: dict[str, str] = {}
        self.conditions: list[Json] = []

    def complete(self, *, seed: int, goal: bool, constants: dict[str, Json]) -> Failure | None:
        for problem in self._bundle.problems:
            return Failure("exception", problem.line, problem.message)
        try:
            job = pack(
                {
                    "source": self._source,
                    "goal": goal,
                    "seed": seed % 2**63,
                    "limits": asdict(self._limits),
                    "constants": constants,
                    "modules": self._bundle.modules,
                    "exports": self._bundle.exports,
                }
            )
        except WireError as error:
            return Failure("limit", None, f"The program is too long: {error}.")
        with ChildConnection(self._limits) as child:
            try:
                child.send(job)
                while not self._serve_one(child):
                    self._line = self._within = None
            except Stop as stop:
                return Failure(stop.kind, self._line, self._in_context(stop.message))
        return None

    def _in_context(self, message: str) -> str:
        """Names the skill that was running, and its file and line if it is a library's."""
        within = self._within if isinstance(self._within, dict) else {}
        skill, stem, line = (within.get(key) for key in ("skill", "stem", "line"))
        is_filed = isinstance(stem, str) and stem in self._bundle.modules and type(line) is int
        place = f"{self._bundle.path(str(stem))}:{line}" if is_filed else ""
        if not (isinstance(skill, str) and skill.isidentifier()):
            return f"In {place}: {message}" if place else message
        lead = "In the promise of the skill" if within.get("promise") else "In the skill"
        return f"{lead} {skill[:MAX_CHARACTERS]}{f' ({place})' if place else ''}: {message}"

    def _serve_one(self, child: ChildConnection) -> bool:
        """Deal with the next message. True when the program has run to its end."""
        try:
            message = child.receive()
        except WireError as error:
            raise Stop("exception", f"The program sent a message that cannot be used: {error}.") from error
        self._note_position(message)
        match message:
            case {"type": "call", "name": str(name), "arguments": dict(arguments)}:
                child.send(pack(self._answer(Call(name, arguments, self._line, self.variables, self.lines))))
            case {"type": "output", "text": str(text)}:
                self._add_output(text)
            case {"type": "done", "conditions": list(conditions)}:
                self.conditions = conditions
                return True
            # A program cannot claim that the gate or a monitor stopped it.
            case {"type": "failed", "kind": "exception" | "limit" as kind, "message": str(text)}:
                raise Stop(kind, text)
            case _:
                raise Stop("exception", "The program sent a message that is not a skill call.")
        return False

    def _note_position(self, message: dict[str, Json]) -> None:
        line, lines, variables = message.get("line"), message.get("lines"), message.get("variables")
        self._within, reached = message.get("within"), message.get("reached")
        self.reached.update(filter(self._is_line, reached if isinstance(reached, list) else ()))
        self._line = line if self._is_line(line) else None
        self.lines = tuple(filter(self._is_line, lines)) if isinstance(lines, list) else ()
        if isinstance(variables, dict):
            self.variables = {
                name[:MAX_CHARACTERS]: str(text)[:MAX_CHARACTERS]
                for name, text in islice(variables.items(), MAX_VARIABLES)
            }

    def _is_line(self, number: object) -> bool:
        return type(number) is int and 1 <= number <= self._last_line

    def _answer(self, call: Call) -> dict[str, Json]:
        self._calls += 1
        if self._calls > self._limits.calls:
            raise Stop(
                "limit",
                f"The program made more than {self._limits.calls} skill calls. Does a loop never end?",
            )
        if call.name == USE:
            match call.arguments:
                case {"name": str(name), "arguments": dict(arguments)}:
                    self.uses.append(Use(name, arguments, self._calls - 1 - len(self.uses)))
            return {"result": None}
        try:
            return {"result": self._handler(call)}
        except (NotFoundError, ValueError) as error:
            return {"error": str(error)[:10_000], "not_found": isinstance(error, NotFoundError)}

    def _add_output(self, text: str) -> None:
        room = self._limits.output_characters - len(self.output)
        self.output += text[:room]
        if len(text) > room:
            raise Stop("limit", f"The program printed more than {self._limits.output_characters} characters.")
