"""`caprig thresholds`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import yaml
from pydantic import BaseModel, FiniteFloat, ValidationError

from caprig.cap.ownership import write_output
from caprig.cap.program.failure import Failure, ran_to_its_end
from caprig.cap.workflows.terminal import Terminal
from caprig.monitors.temporal.conformal import EpisodePeaks, calibrate
from caprig.monitors.temporal.signals import MONITORS, Monitor
from caprig.robot.errors import InputError
from caprig.robot.io.documents import Version, explain, read_bytes

_ADVISED = 300


class _Trace(BaseModel):
    peaks: dict[Monitor, FiniteFloat] | None


class _Episode(BaseModel):
    """The part of a stored episode that calibration reads."""

    version: Version
    success: bool | None
    verdict: str
    sim_seconds: FiniteFloat
    failure: Failure | None = None
    fault: object
    alarms: list[object]
    trace: _Trace | None


def run(arguments: Namespace) -> int:
    terminal = Terminal(arguments.json)
    folders = dict.fromkeys(folder.resolve() for folder in arguments.runs)
    stored = [episode for folder in folders for episode in _episodes(folder)]
    recordings = [
        EpisodePeaks(episode.sim_seconds, episode.trace.peaks)
        for episode in stored
        if episode.trace
        and episode.trace.peaks
        and not episode.fault
        and (episode.verdict == "pass" if episode.success is None else episode.success)
        and ran_to_its_end(episode.failure)
    ]
    thresholds = calibrate(recordings, arguments.false_alarm_rate)
    write_output(arguments.out, yaml.safe_dump(thresholds.model_dump(), sort_keys=False))
    terminal.field("Episodes", f"{len(recordings)} successful ones of {len(stored)}")
    for monitor, limit in thresholds.limits.items():
        terminal.say(f"  {monitor:9} {limit:g}")
    if len(recordings) < _ADVISED:
        terminal.say(
            f"With under {_ADVISED} episodes, the true rate may be well off the stated one.", "yellow"
        )
    terminal.field(
        "Saved", f"{arguments.out}, for a false-alarm rate of {thresholds.false_alarm_rate:g} an episode"
    )
    if arguments.json:
        print(json.dumps(thresholds.model_dump(), indent=1))
    return 0


def _episodes(folder: Path) -> Iterator[_Episode]:
    if not (paths := sorted(folder.glob("traces/*.json"))):
        raise InputError(
            f"{folder} holds no traces. Record some with `caprig run --monitors record --out DIR`."
        )
    for path in paths:
        try:
            episode = _Episode.model_validate_json(read_bytes(path))
        except ValidationError as error:
            raise InputError(f"{path} is not a trace: {explain(error.errors()[0], _Episode)}") from error
        if episode.trace and episode.trace.peaks and (missing := set(MONITORS) - set(episode.trace.peaks)):
            raise InputError(f"{path} has no peak for the {min(missing)} monitor.")
        if episode.alarms and not episode.fault:
            # Leaving it out would keep only the quiet episodes, and its peaks stop where the alarm came.
            raise InputError(
                f"An alarm cut {path} short. Record with `--monitors record`, which never stops."
            )
        yield episode
