"""What a check found, and the checks that every topic gets."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from caprig.robot.ros.graph import LISTENING, GraphSnapshot

_AHEAD = 0.03


@dataclass(frozen=True)
class Remark:
    subject: str
    level: Literal["ok", "warning", "problem"]
    message: str


def faults_of_topic(
    graph: GraphSnapshot, name: str, kind: str, least_rate: float, oldest: float
) -> Iterator[str]:
    topic = graph.topics.get(name)
    if topic is None or not topic.publishers:
        alike = [
            other for other, t in graph.topics.items() if t.publishers and t.types[0].endswith(f"/{kind}")
        ]
        closest = get_close_matches(name, alike, n=3, cutoff=0.0)
        yield f"Nothing publishes {name}." + (
            f" Topics of its type: {', '.join(closest)}." if closest else ""
        )
        return
    if [found.rsplit("/")[-1] for found in topic.types] != [kind]:
        yield f"{name} carries {' and '.join(topic.types)}, not {kind}."
        return
    lossy = " Its QoS is best effort, which loses messages: make it reliable." * topic.best_effort
    if not topic.messages:
        yield f"{name} has a publisher, but nothing arrives on it.{lossy}"
        return
    if not topic.stamps:
        return
    if not any(topic.stamps):
        yield f"The messages on {name} have no stamps."
    elif (age := statistics.median(topic.ages)) < -_AHEAD or age > oldest:
        side = "ahead of" if age < 0 else "behind"
        yield (
            f"The stamps on {name} are {abs(age):.2f} s {side} this computer's clock, and the limit is "
            f"{_AHEAD if age < 0 else oldest:g} s. "
            "If that is clock skew, synchronise the computers with chrony."
        )
    elif (rate := rate_of(graph, name)) < least_rate:
        yield f"{name} arrives at {rate:.0f} Hz, and {least_rate:.0f} Hz is the least that will do.{lossy}"


def rate_of(graph: GraphSnapshot, name: str) -> float:
    return len(set(graph.topics[name].stamps)) / LISTENING


def summed_up(subject: str, faults: list[str], otherwise: str) -> list[Remark]:
    return [Remark(subject, "problem", fault) for fault in dict.fromkeys(faults)] or [
        Remark(subject, "ok", otherwise)
    ]
