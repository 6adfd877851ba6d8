"""Episodes and rates as the JSON that caprig prints and stores."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from caprig.cap.rehearsal.rates import CONFIDENCE, Rate
from caprig.robot.objects.assembly import Assembly
from caprig.robot.objects.mesh_model import MeshModel

if TYPE_CHECKING:
    from caprig.cap.rehearsal.episode import Episode

VERSION = 1
Document = dict[str, Any]


def to_json(document: Document) -> str:
    return json.dumps({"version": VERSION, **document}, default=_plain, indent=1) + "\n"


def episode_summary(episode: Episode) -> Document:
    names = [field.name for field in fields(episode) if field.name not in _BULKY]
    return {name: getattr(episode, name) for name in ("seed", "passed", *names)}


def episode_record(episode: Episode) -> Document:
    return episode_summary(episode) | {name: getattr(episode, name) for name in _BULKY}


def rehearsal_summary(episodes: Sequence[Episode]) -> Document:
    if not episodes:
        return {"rate": None, "episodes": []}
    rate = Rate.of(episode.passed for episode in episodes)
    return {
        "rate": {
            "judged_by": "verdict" if episodes[0].success is None else "truth",
            "successes": rate.successes,
            "episodes": rate.trials,
            "interval": rate.interval,
            "confidence": CONFIDENCE,
        },
        "episodes": [episode_summary(episode) for episode in episodes],
    }


_BULKY = ("layout", "trace")


def _plain(value: Any) -> Any:
    if isinstance(value, Assembly):
        return {"size": value.size, "values": value.values}
    if isinstance(value, MeshModel):
        # Its triangles and its texture are in the scene's own files.
        return {"size": value.size}
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
