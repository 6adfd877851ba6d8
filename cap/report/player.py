"""One episode in the report. Whatever has a `data-time` is a place that the player can go to."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from xml.etree.ElementTree import Element

from caprig.cap.rehearsal.animation import Still
from caprig.cap.rehearsal.recording import Recording
from caprig.cap.report.fragments import add_program, finding, walk
from caprig.cap.report.markup import add, data_url
from caprig.monitors.temporal.signals import MONITORS

_WIDTH, _HEIGHT, _MOST_ROWS = 300, 50, 1500
_Row = tuple[float, float, int | None, int, str, str]
"""Start, end, line, depth, style and words."""


def add_player(
    parent: Element, recording: Recording, pictures: Sequence[Still], suspects: Sequence[int]
) -> None:
    episode, length = recording.episode, max(recording.world.now(), 0.001)
    section = add(parent, "section", "", "episode")
    outcome, style = ("passed", "good") if episode.passed else ("failed", "bad")
    add(section, "h2", f"Seed {episode.seed} {outcome}", style)
    add(
        section,
        "p",
        f"To see it in full: caprig replay RUN --seed {episode.seed} --video episode.mp4",
        "note",
    )
    columns = add(section, "div", "", "columns")
    screen = add(columns, "div", "", "screen")
    for number, (time, picture) in enumerate(pictures, 1):
        picture.save(file := BytesIO(), "JPEG", quality=70)
        hidden, url = "" if number < len(pictures) else None, data_url(file.getvalue(), "jpeg")
        add(screen, "img", src=url, alt=f"The cell at {time:.1f} s", data_at=f"{time:.3f}", hidden=hidden)
    controls = add(screen, "div", "", "controls")
    add(controls, "button", "Play", type="button")
    add(controls, "input", type="range", min=0, max=f"{length:.3f}", step="any", aria_label="Time")
    add(controls, "output")
    timeline, rows = add(columns, "div", "", "timeline"), sorted(_rows(recording), key=lambda row: row[0])
    if (left_out := len(rows) - _MOST_ROWS) > 0:
        add(section, "p", f"The timeline leaves out {left_out} entries in the middle.", "note")
        del rows[_MOST_ROWS // 2 : -_MOST_ROWS // 2]
    for start, end, line, depth, style, words in rows:
        times = {"data_time": f"{start:.3f}", "data_end": f"{end:.3f}"}
        row = add(timeline, "button", "", f"{style} depth{min(depth, 3)}", data_line=line, **times)
        add(row, "span", f"{start:.1f} s", "number")
        add(row, "span", words)
    add_program(add(columns, "div"), recording.source, episode, suspects)
    _add_signals(add(columns, "div", "", "signals"), recording, length)


def _rows(recording: Recording) -> Iterator[_Row]:
    for depth, step in walk(recording.steps):
        call = f"{step.skill}({', '.join(step.arguments.values())})"
        yield step.start, step.end, step.line, depth, "step bad" if step.error else "step", call
        for check in step.checks:
            yield check.time, check.time, step.line, depth + 1, *finding(check)
        for alarm in step.alarms:
            yield alarm.time, alarm.time, step.line, depth + 1, "odd", str(alarm)
        for said in step.said:
            yield said.time, said.time, step.line, depth + 1, "", f"said: {said.text}"
    if failure := recording.episode.failure:
        time = (
            recording.steps[-1].end
            if recording.steps and recording.steps[-1].error
            else recording.world.now()
        )
        yield time, time, failure.line, 0, "bad", failure.message


def _add_signals(parent: Element, recording: Recording, length: float) -> None:
    for monitor in (monitor for monitor in MONITORS if monitor in recording.signals):
        limit, samples = recording.setup.monitoring.thresholds.limits[monitor], recording.signals[monitor]
        peak, columns = max(score for _, score in samples), dict[int, float]()
        # Each column keeps its highest score, so no spike is lost. The threshold is half way up.
        for time, score in samples:
            column = round(time / length * _WIDTH)
            columns[column] = max(columns.get(column, 0.0), min(score / limit / 2, 1.0))
        figure, words = add(parent, "figure"), f"{monitor}: peak {peak:.3g}, threshold {limit:.3g}"
        add(figure, "figcaption", words, "note bad" if peak > limit else "note")
        box = f"0 -2 {_WIDTH} {_HEIGHT + 4}"
        chart = add(figure, "svg", viewBox=box, preserveAspectRatio="none", role="img", aria_label=words)
        add(chart, "path", "", "limit", d=f"M0 {_HEIGHT / 2}H{_WIDTH}")
        bars = "".join(f"M{x} {_HEIGHT + 1}V{_HEIGHT * (1 - share):.1f}" for x, share in columns.items())
        add(chart, "path", "", "signal", d=bars)
        for alarm in recording.episode.alarms:
            if alarm.monitor == monitor:
                add(chart, "path", "", "alarm", d=f"M{alarm.time / length * _WIDTH:.1f} 0V{_HEIGHT}")
        add(chart, "line", "", "cursor", y1=-2, y2=_HEIGHT + 2)
    if silent := [monitor for monitor in MONITORS if monitor not in recording.signals]:
        add(parent, "p", f"No readings from: {', '.join(silent)}.", "note")
