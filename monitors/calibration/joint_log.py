"""A CSV file of an arm's joint readings."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.interface import State
from caprig.robot.io.documents import read_text

_MOST_BYTES = 100_000_000
_KINDS = ("position", "velocity", "torque")
_UNITS = {"time": "s", "position": "rad", "velocity": "rad/s", "torque": "nm"}
_HEADING = re.compile(r"(time|position|velocity|torque|effort)[ _-]?(\d*) *(?:[(\[](.*)[)\]])?")
_MOST_ANGLE = 7.0


def read_joint_log(path: Path, joints: int) -> list[State]:
    """Its columns are time, then position1, velocity1 and torque1 and so on, in any order and SI units."""
    wanted = ["time", *(f"{kind}{number}" for kind in _KINDS for number in range(1, joints + 1))]
    lines = read_text(path, _MOST_BYTES).split("\n")
    first = next((k for k, line in enumerate(lines) if re.search(r"position[ _-]?1", line.lower())), None)
    if first is None:
        raise InputError(f"{path} needs a header with the columns {', '.join(wanted)}.")
    try:
        header, *rows = csv.reader(
            lines[first:], delimiter=max(",;\t", key=lines[first].count), skipinitialspace=True
        )
    except csv.Error as error:
        raise InputError(f"{path} is no CSV file: {error}.") from error
    names = [_name(path, heading) for heading in header]
    if wrong := [name for name in wanted if names.count(name) != 1]:
        raise InputError(f"{path} needs exactly one column each for {', '.join(wrong)}.")
    columns, states = [names.index(name) for name in wanted], list[State]()
    for number, row in enumerate(rows, first + 2):
        if not any(map(str.strip, row)) or row == header:
            continue
        where = f"{path}, line {number}"
        if any(map(str.strip, row[len(header) :])) or len(row) <= max(columns):
            raise InputError(f"{where}: there are {len(row)} values, and the header has {len(header)}.")
        time, *values = (_number(where, name, row[k]) for name, k in zip(wanted, columns, strict=True))
        positions, velocities, torques = np.reshape(values, (3, joints))
        if np.abs(positions).max() > _MOST_ANGLE:
            raise InputError(f"{where}: a position of {np.abs(positions).max():g} is not in radians.")
        states.append(State(time, positions, velocities, torques, 0.0))
    return sorted(states, key=lambda state: state.time)


def _name(path: Path, heading: str) -> str:
    match = _HEADING.fullmatch(" ".join(heading.lower().split()))
    if match is None:
        return ""
    kind = match[1].replace("effort", "torque")
    if match[3] and match[3].replace(" ", "") != _UNITS[kind]:
        raise InputError(f"{path}: the column {heading!r:.60} must be in SI units: s, rad, rad/s or Nm.")
    return kind + match[2]


def _number(where: str, name: str, text: str) -> float:
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{where}: {name} is {text!r:.40}. Give a number with a decimal point, and no unit.")
    return value
