"""Each monitor's score over an episode, as SVG."""

import math
from xml.etree.ElementTree import Element

from caprig.cap.rehearsal.recording import Recording
from caprig.cap.report.markup import add
from caprig.monitors.temporal.signals import MONITORS, UNITS, Monitor

_WIDTH, _HEIGHT = 280, 60
_LEFT, _TOP, _RIGHT, _BOTTOM = 44, 14, 12, 20
"""Margins, for the axes' labels and the markers."""
_MOST_OVER = 4.0
"""So many times its threshold is the top of a chart, at most."""


def add_charts(parent: Element, recording: Recording, opening: float) -> None:
    charts = add(parent, "div", "", "signals")
    for monitor in (monitor for monitor in MONITORS if monitor in recording.signals):
        _add_chart(add(charts, "figure"), recording, monitor, opening)
    key = "The dashed line is the threshold. Above a chart, ▼ marks an alarm"
    key += " and ◆ the fault." if recording.episode.fault else "."
    silent = [monitor for monitor in MONITORS if monitor not in recording.signals]
    add(parent, "p", key + (f" No readings from: {', '.join(silent)}." if silent else ""), "note")


def _add_chart(figure: Element, recording: Recording, monitor: Monitor, opening: float) -> None:
    limit, samples = recording.setup.monitoring.thresholds.limits[monitor], recording.signals[monitor]
    peak, length, episode = (
        max(score for _, score in samples),
        max(recording.world.now(), 0.001),
        recording.episode,
    )
    top = min(max(peak, 1.5 * limit), _MOST_OVER * limit)

    def x(time: float) -> str:
        return f"{time / length * _WIDTH:.0f}"

    def y(score: float) -> str:
        return f"{_HEIGHT * (1 - min(max(score / top, 0.0), 1.0)):.1f}"

    words = f"{monitor} ({UNITS[monitor]}): peak {peak:.3g}"
    add(figure, "figcaption", words, "note bad" if peak > limit else "note")
    box = f"{-_LEFT} {-_TOP} {_LEFT + _WIDTH + _RIGHT} {_TOP + _HEIGHT + _BOTTOM}"
    chart = add(figure, "svg", viewBox=box, role="img", aria_label=f"{words}, threshold {limit:.3g}")
    add(chart, "rect", "", "plot", width=_WIDTH, height=_HEIGHT)
    for score in (0.0, limit, top):
        add(chart, "text", f"{score:.2g}", x=-4, y=y(score), dy=3, text_anchor="end")
    step = _tick_step(length)
    for time in (k * step for k in range(int(length / step) + 1)):
        add(chart, "path", "", "axis", d=f"M{x(time)} {_HEIGHT}v3")
        add(chart, "text", f"{time:g} s", x=x(time), y=_HEIGHT + 14, text_anchor="middle")
    add(chart, "path", "", "axis", d=f"M0 0V{_HEIGHT}H{_WIDTH}")
    add(chart, "path", "", "limit", d=f"M0 {y(limit)}H{_WIDTH}")
    # Each column keeps its highest score, so no spike is lost.
    columns: dict[str, float] = {}
    for time, score in samples:
        columns[x(time)] = max(columns.get(x(time), 0.0), score)
    add(
        chart,
        "path",
        "",
        "signal",
        d="".join(f"M{at} {_HEIGHT + 1}V{y(high)}" for at, high in columns.items()),
    )
    marks = [(alarm.time, "▼") for alarm in episode.alarms if alarm.monitor == monitor]
    for time, sign in marks + ([(episode.fault.time, "◆")] if episode.fault else []):
        add(chart, "text", sign, "marker", x=x(time), y=-3, text_anchor="middle")
    add(chart, "path", "", "cursor", d=f"M0 {_HEIGHT}l-4 7h8z", transform=f"translate({x(opening)})")


def _tick_step(length: float) -> float:
    """A round number of seconds, of which at most five fit."""
    power = 10.0 ** math.floor(math.log10(length / 5))
    return next(power * factor for factor in (1, 2, 5, 10) if length <= 5 * power * factor)
