"""What went wrong, in words: the same for the model and for the user."""

import math
from collections.abc import Iterator, Sequence

from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.trace import Snapshot, Step
from caprig.cap.repair.diagnosis.diagnose import Diagnosis, diagnose_worst
from caprig.cap.repair.diagnosis.divergence import call_text
from caprig.cap.repair.diagnosis.perception import Miss
from caprig.cap.repair.key_frames import FRAME_TOKENS, key_frames

TOKEN_BUDGET = 2000
"""For a brief with its three key frames."""
_TEXT_BYTES = 2 * (TOKEN_BUDGET - 3 * FRAME_TOKENS)
"""At two bytes a token, which allows for text that is dense with numbers."""
_MOST_OBJECTS, _MOST_STEPS, _MOST_OUTPUT, _MOST_FEEDERS, _MOST_CALLERS = 30, 8, 600, 6, 3


def static_brief(source: str, diagnostics: Sequence[Diagnostic]) -> str:
    findings = (f"line {found.line}: {found.message}{_quoted(source, found.line)}" for found in diagnostics)
    return "\n".join(["The static check refused the program.", *findings])


def explain(
    source: str, setup: Setup, episodes: Sequence[Episode]
) -> tuple[str, list[int], tuple[bytes, ...]]:
    """The brief on the worst of the episodes, the lines to look at, and its key frames."""
    if not any(episode.failure for episode in episodes):
        return "", [], ()
    worst, diagnosis = diagnose_worst(source, setup, episodes)
    brief = episode_brief(source, worst, diagnosis)
    return (
        (brief, diagnosis.suspects, key_frames(diagnosis))
        if isinstance(diagnosis, Diagnosis)
        else (brief, [], ())
    )


def episode_brief(source: str, episode: Episode, diagnosis: Diagnosis | Miss | None = None) -> str:
    """What failed and why, then the variables and what was seen, as far as they fit the budget."""
    failure, trace = episode.failure, episode.trace
    if failure is None:
        return f"Seed {episode.seed} did not fail."
    at_line = f" at line {failure.line}" if failure.line else ""
    lines = [
        f"Seed {episode.seed} failed{at_line} ({failure.kind}): {failure.message:.1000}"
        + _quoted(source, failure.line),
        *([f"The fault {fault.name} struck at {fault.time:.2f} s."] if (fault := episode.fault) else ()),
        *(_findings(source, diagnosis) if diagnosis else ()),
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
        lines += _fitted(sections, _TEXT_BYTES - _size(lines))
    return "\n".join(lines).encode(errors="replace")[:_TEXT_BYTES].decode(errors="ignore")


def _findings(source: str, diagnosis: Diagnosis | Miss) -> Iterator[str]:
    if isinstance(diagnosis, Miss):
        yield str(diagnosis)
        return
    suspects, cause = diagnosis.suspects, diagnosis.cause
    if not suspects:
        return
    helper = f", in {diagnosis.helper}()" if diagnosis.helper else ""
    yield f"Likely cause: line {suspects[0]}{helper}{_quoted(source, suspects[0])}"
    if diagnosis.explanation:
        yield (
            f"  With {', '.join(map(str, diagnosis.explanation))}, the program would aim at the right places."
        )
    if cause and cause.lines:
        line, *callers = cause.lines
        called = "".join(f", called from line {caller}" for caller in callers[:_MOST_CALLERS])
        yield f"First wrong step: line {line}{called}. {cause.text}" + _quoted(source, line) * (
            line != suspects[0]
        )
    if fed_by := diagnosis.fed_by[1 : 1 + _MOST_FEEDERS]:
        yield "Fed by:"
        yield from (f"  line {line}: {_quoted(source, line).strip():.100}" for line in fed_by)
    if diagnosis.divergence:
        yield diagnosis.divergence.text


def _fitted(sections: dict[str, list[str]], room: int) -> list[str]:
    """The longest section gives up its last line, until all fit."""
    kept = {title: len(lines) for title, lines in sections.items() if lines}
    while True:
        texts = {
            title: [f"{title}:", *(f"  {line}" for line in sections[title][:count])]
            + [f"  ... and {len(sections[title]) - count} more"] * (count < len(sections[title]))
            for title, count in kept.items()
            if count
        }
        lines = [line for text in texts.values() for line in text]
        if not lines or _size(lines) <= room:
            return lines
        kept[max(texts, key=lambda title: _size(texts[title]))] -= 1


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)


def _quoted(source: str, line: int | None) -> str:
    lines = source.split("\n")
    return (
        f"\n    {lines[line - 1].strip():.200}"
        if line and line <= len(lines) and lines[line - 1].strip()
        else ""
    )


def _step(step: Step) -> Iterator[str]:
    yield f"line {step.line}: {call_text(step)}{' stopped' if step.error else ''}"
    yield from (f"  then {check.reason}" for check in step.checks if not check.holds and not step.error)


def _moved(name: str, first: Snapshot, last: Snapshot) -> bool:
    return name not in first or math.dist(first[name].position, last[name].position) > 0.004


def _seen(snapshot: Snapshot) -> list[str]:
    return [
        f"{name}, {' x '.join(f'{extent:.3f}' for extent in believed.size)} m: {believed.where}"
        for name, believed in list(snapshot.items())[:_MOST_OBJECTS]
    ]
