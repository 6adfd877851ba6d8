"""What went wrong, in words: the same for the model and for the user."""

import math
from collections.abc import Iterator, Sequence

from caprig.cap.program.diagnostic import Diagnostic
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.trace import Snapshot, Step

_MOST_OBJECTS, _MOST_STEPS, _MOST_OUTPUT = 30, 8, 600


def static_brief(source: str, diagnostics: Sequence[Diagnostic]) -> str:
    findings = (f"line {found.line}: {found.message}{_quoted(source, found.line)}" for found in diagnostics)
    return "\n".join(["The static check refused the program.", *findings])


def episode_brief(source: str, episode: Episode) -> str:
    """The line, the reason, the variables and what was seen."""
    failure, trace = episode.failure, episode.trace
    if failure is None:
        return f"Seed {episode.seed} did not fail."
    at_line = f" at line {failure.line}" if failure.line else ""
    parts = [
        f"Seed {episode.seed} failed{at_line} ({failure.kind}): {failure.message}"
        + _quoted(source, failure.line)
    ]
    if trace is not None:
        changed = {
            name: now
            for name, now in trace.seen_last.items()
            if _moved(name, trace.seen_first, trace.seen_last)
        }
        sections = {
            "Variables": [f"{name} = {text}" for name, text in trace.variables.items()],
            "Alarms": [f"line {alarm.line}: {alarm}" for alarm in episode.alarms if alarm.line],
            "Last steps": [line for step in trace.steps if step.line for line in _step(step)][-_MOST_STEPS:],
            "Seen at the start": _seen(trace.seen_first),
            "Seen elsewhere at the end": _seen(changed),
            "Printed": trace.output[-_MOST_OUTPUT:].splitlines(),
        }
        parts += ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
    return "\n".join(parts)


def _quoted(source: str, line: int | None) -> str:
    lines = source.split("\n")
    return (
        f"\n    {lines[line - 1].strip():.200}"
        if line and line <= len(lines) and lines[line - 1].strip()
        else ""
    )


def _step(step: Step) -> Iterator[str]:
    arguments = ", ".join(f"{name}: {value:.120}" for name, value in step.arguments.items())
    yield f"line {step.line}: {step.skill}({arguments}){' stopped' if step.error else ''}"
    yield from (f"  then {check.reason}" for check in step.checks if not check.holds and not step.error)


def _moved(name: str, first: Snapshot, last: Snapshot) -> bool:
    return name not in first or math.dist(first[name].position, last[name].position) > 0.004


def _seen(snapshot: Snapshot) -> list[str]:
    return [
        f"{name}, {' x '.join(f'{extent:.3f}' for extent in believed.size)} m: {believed.where}"
        for name, believed in list(snapshot.items())[:_MOST_OBJECTS]
    ]
