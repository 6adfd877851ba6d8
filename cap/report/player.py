"""One episode in the report. Whatever has a `data-time` is a place that the player can go to.

The page is written as it looks at the first trouble, so that it reads without its script.
"""

import shlex
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from PIL import Image

from caprig.cap.rehearsal.animation import Still
from caprig.cap.rehearsal.recording import Recording
from caprig.cap.report.annotation import annotated_image
from caprig.cap.report.charts import add_charts
from caprig.cap.report.fragments import add_program, finding, walk
from caprig.cap.report.markup import add, data_url

_MOST_ROWS, _MOST_DOUBTS = 1500, 4


class _Row(NamedTuple):
    start: float
    end: float
    line: int | None
    depth: int
    style: str
    words: str


def add_player(
    parent: Element, recording: Recording, pictures: Sequence[Still], suspects: Sequence[int], folder: Path
) -> None:
    episode, length, trouble = recording.episode, max(recording.world.now(), 0.001), recording.first_trouble
    opening = length if trouble is None else trouble
    section = add(parent, "section", "", "episode", data_opening=f"{opening:.3f}")
    outcome, style = ("passed", "good") if episode.passed else ("failed", "bad")
    add(section, "h2", f"Seed {episode.seed} {outcome}", style)
    _add_summary(section, recording)
    screens = add(section, "div", "", "columns")
    _add_looks(add(screens, "div", "", "screen robot"), recording, opening)
    _add_film(add(screens, "div", "", "screen spectator"), recording, pictures, opening)
    controls = add(section, "div", "", "controls", hidden="")
    add(controls, "button", "Play", type="button")
    add(controls, "input", type="range", min=0, max=f"{length:.3f}", step="any", aria_label="Time")
    add(controls, "output")
    columns = add(section, "div", "", "columns")
    timeline, rows = add(columns, "div", "", "timeline"), sorted(_rows(recording), key=lambda row: row.start)
    if (left_out := len(rows) - _MOST_ROWS) > 0:
        add(section, "p", f"The timeline leaves out {left_out} entries in the middle.", "note")
        del rows[_MOST_ROWS // 2 : -_MOST_ROWS // 2]
    for start, end, line, depth, style, words in rows:
        times = {"data_time": f"{start:.3f}", "data_end": f"{end:.3f}"}
        row = add(timeline, "button", "", f"{style} depth{min(depth, 3)}", data_line=line, **times)
        add(row, "span", f"{start:.1f} s", "number")
        add(row, "span", words)
    add_program(add(columns, "div"), recording.source, episode, suspects)
    add_charts(section, recording, opening)
    add(section, "p", "To see it in full:", "note")
    command = [
        "caprig",
        "replay",
        str(folder),
        "--seed",
        str(episode.seed),
        "--video",
        f"seed-{episode.seed}.mp4",
    ]
    add(section, "code", shlex.join(command), "command")


def _add_summary(parent: Element, recording: Recording) -> None:
    episode, setup = recording.episode, recording.setup
    if setup.scene.variables and (words := setup.for_seed(episode.seed).scene.instruction):
        add(parent, "p", f"This seed draws: {words}", "note")
    if episode.failure:
        add(parent, "p", f"At {recording.failed_at:.2f} s: {episode.failure.message}", "bad")
    if episode.fault:
        noticed = (
            "no monitor fired" if episode.delay is None else f"a monitor fired {episode.delay:.2f} s later"
        )
        add(
            parent,
            "p",
            f"The fault {episode.fault.name} struck at {episode.fault.time:.2f} s, and {noticed}.",
            "odd",
        )
    elif setup.fault:
        add(parent, "p", f"The fault {setup.fault} never struck.", "odd")
    for mishap in episode.mishaps:
        add(parent, "p", f"Mishap at {mishap.time:.2f} s: {mishap.message}", "odd")


def _add_looks(screen: Element, recording: Recording, opening: float) -> None:
    add(screen, "h3", "The robot's camera, with what it recognised")
    looks, cell = recording.looks, recording.setup.cell
    shown = max((look.time for look in looks if look.time <= opening), default=looks[0].time if looks else 0)
    for look in looks:
        figure = add(screen, "figure", data_at=f"{look.time:.3f}", hidden=None if look.time == shown else "")
        for frame in look.frames:
            picture = annotated_image(frame, look.seen, cell.work_area)
            add(figure, "img", src=_jpeg(picture), alt=f"In view: {', '.join(look.seen) or 'nothing'}")
        add(
            figure,
            "figcaption",
            " ".join([f"Its look at {look.time:.1f} s.", *look.doubts[:_MOST_DOUBTS]]),
            "note",
        )


def _add_film(screen: Element, recording: Recording, pictures: Sequence[Still], opening: float) -> None:
    is_foreign = recording.setup.env is not None
    add(
        screen,
        "h3",
        "The same camera, between looks" if is_foreign else "Spectator view, which the robot does not have",
    )
    shown = min((time for time, _ in pictures), key=lambda time: abs(time - opening), default=None)
    for time, picture in pictures:
        figure = add(screen, "figure", data_at=f"{time:.3f}", hidden=None if time == shown else "")
        add(figure, "img", src=_jpeg(picture), alt=f"The cell at {time:.1f} s", data_at=f"{time:.3f}")
        add(figure, "figcaption", f"At {time:.1f} s.", "note")


def _jpeg(picture: Image.Image) -> str:
    picture.save(file := BytesIO(), "JPEG", quality=70)
    return data_url(file.getvalue(), "jpeg")


def _rows(recording: Recording) -> Iterator[_Row]:
    episode = recording.episode
    for depth, step in walk(recording.steps):
        call = f"{step.skill}({', '.join(step.arguments.values())})"
        yield _Row(step.start, step.end, step.line, depth, "step bad" if step.error else "step", call)
        for check in step.checks:
            yield _Row(check.time, check.time, step.line, depth + 1, *finding(check))
        for alarm in step.alarms:
            yield _Row(alarm.time, alarm.time, step.line, depth + 1, "odd", str(alarm))
        for said in step.said:
            yield _Row(said.time, said.time, step.line, depth + 1, "", f"said: {said.text}")
    events = [(mishap.time, f"Mishap: {mishap.message}") for mishap in episode.mishaps]
    events += [(episode.fault.time, f"The fault {episode.fault.name} strikes.")] if episode.fault else []
    for time, words in events:
        during = recording.step_at(time)
        yield _Row(time, time, during.line if during else None, 1, "odd", words)
    if episode.failure and (failed := recording.failed_at) is not None:
        yield _Row(failed, failed, episode.failure.line, 0, "bad", episode.failure.message)
