"""Parts of the report that a notebook can embed any number of times: they have no scripts and no ids."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from xml.etree.ElementTree import Element

from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.rehearsal.trace import Step
from caprig.cap.report.markup import add, asset, html
from caprig.skills.runtime.events import Checked

_MOST_NOTES, _MOST_MARKS, _LONGEST_NOTE = 6, 1000, 300


def program_html(source: str, episode: Episode | None = None, suspects: Sequence[int] = ()) -> str:
    add_program(root := _fragment(), source, episode, suspects)
    return html(root)


def rates_html(episodes: Sequence[Episode]) -> str:
    add_rates(root := _fragment(), episodes)
    return html(root)


def add_program(parent: Element, source: str, episode: Episode | None, suspects: Sequence[int] = ()) -> None:
    notes, listing = _notes(source, episode) if episode else {}, add(parent, "div", "", "program")
    for number, text in enumerate(source.rstrip("\n").split("\n"), 1):
        row = add(listing, "div", "", "line suspect" if number in suspects else "line", data_line=number)
        add(row, "span", str(number), "number")
        add(body := add(row, "div"), "code", text)
        own = notes.get(number, [])
        if (left_out := len(own) - _MOST_NOTES) > 1:
            own = [*own[: _MOST_NOTES // 2], ("", f"... {left_out} more"), *own[-_MOST_NOTES // 2 :]]
        if number in suspects:
            own = [("odd", f"suspect {suspects.index(number) + 1} of {len(suspects)}"), *own]
        for style, note in own:
            add(body, "div", note[:_LONGEST_NOTE] + "..." * (len(note) > _LONGEST_NOTE), f"note {style}")
    if episode and episode.failure and episode.failure.line is None:
        add(parent, "p", episode.failure.message, "bad")


def add_rates(parent: Element, episodes: Sequence[Episode]) -> None:
    if not episodes:
        add(parent, "p", "No episode was played.")
        return
    basis = "the monitors' verdict" if episodes[0].success is None else "the simulator's truth"
    rate = Rate.of(episode.passed for episode in episodes)
    add(add(parent, "p"), "strong", f"Succeeded in {rate}").tail = f", by {basis}."
    marks, failed = add(parent, "div", "", "seeds"), defaultdict(list)
    for episode in episodes[:_MOST_MARKS]:
        style, sign = ("good", "✓") if episode.passed else ("bad", "✗")
        why = episode.failure.message if episode.failure else ""
        add(
            marks, "span", f"{sign} {episode.seed}", style, title=f"Verdict: {episode.verdict}. {why}".strip()
        )
    if len(episodes) > _MOST_MARKS:
        add(marks, "span", f"and {len(episodes) - _MOST_MARKS} more")
    for episode in episodes:
        if episode.failure:
            failed[episode.failure.kind, episode.failure.line].append((episode.seed, episode.failure.message))
    for (_, line), cases in failed.items():
        (seed, message), where = cases[0], f" at line {line}" if line else ""
        add(parent, "p", f"{len(cases)} failed{where}. Seed {seed}: {message}", "note bad")
    if unlucky := [episode for episode in episodes if episode.mishaps]:
        seed, first = unlucky[0].seed, unlucky[0].mishaps[0]
        count = f"Mishaps in {len(unlucky)} of {len(episodes)}."
        add(parent, "p", f"{count} Seed {seed} at {first.time:.2f} s: {first.message}", "note odd")


def walk(steps: Iterable[Step], depth: int = 0) -> Iterator[tuple[int, Step]]:
    for step in steps:
        yield depth, step
        yield from walk(step.steps, depth + 1)


def finding(check: Checked) -> tuple[str, str]:
    """Its style and its words."""
    if check.holds:
        return "good", f"✓ {check.condition}"
    style, sign = ("odd", "?") if check.holds is None else ("bad", "✗")
    return style, f"{sign} {check.condition}: {check.reason}"


def _notes(source: str, episode: Episode) -> dict[int | None, list[tuple[str, str]]]:
    notes: dict[int | None, list[tuple[str, str]]] = defaultdict(list)
    assignments, values = _assignments(source), dict[str, str]()

    def note_values(variables: dict[str, str], seen_at: int | None) -> None:
        """A value goes under the nearest assignment above the line at which it was seen."""
        for name, value in variables.items():
            if values.get(name) != value:
                lines = assignments.get(name, [])
                above = [line for line in lines if seen_at is None or line <= seen_at]
                notes[max(above or lines, default=seen_at)].append(("", f"{name} = {value}"))
        values.update(variables)

    for _, step in walk(episode.trace.steps if episode.trace else []):
        note_values(step.variables, step.line)
        notes[step.line] += [
            *map(finding, step.checks),
            *(("odd", str(alarm)) for alarm in step.alarms),
            *(("", f"said: {said.text}") for said in step.said),
        ]
    if episode.trace:
        note_values(episode.trace.variables, episode.failure.line if episode.failure else None)
    if episode.failure:
        notes[episode.failure.line].append(("bad", episode.failure.message))
    return notes


def _assignments(source: str) -> dict[str, list[int]]:
    lines = defaultdict(list)
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                lines[node.id].append(node.lineno)
            elif isinstance(node, ast.arg):
                lines[node.arg].append(node.lineno)
    return lines


def _fragment() -> Element:
    add(root := Element("div", {"class": "caprig"}), "style", asset("fragments.css"))
    return root
