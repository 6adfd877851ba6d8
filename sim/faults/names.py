"""The faults that `--fault` takes."""

from dataclasses import dataclass

FAULTS = ("slip", "shove", "knock", "block", "empty-grasp", "intruder", "freeze", "bump")


@dataclass(frozen=True)
class Fault:
    name: str
    time: float
    """Its physical onset."""
