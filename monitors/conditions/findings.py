"""Yes, no or unknown, with the reason."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Finding:
    holds: bool | None
    """None is unknown."""
    reason: str = ""
    """Why it does not hold, or is not known to."""
    doubted: frozenset[str] = field(default=frozenset(), compare=False)
    """The objects of which a better view might settle it."""


YES = Finding(True)


def every(findings: Iterable[Finding]) -> Finding:
    unknown = []
    for finding in findings:
        if finding.holds is False:
            return finding
        unknown += [finding] if finding.holds is None else []
    return replace(unknown[0], doubted=doubted_in(unknown)) if unknown else YES


def measured(spare: float, error: float, reason: str) -> Finding:
    if abs(spare) < error:
        return Finding(None, f"{reason}, which is too close to call")
    return decided(spare >= 0, reason)


def decided(holds: bool, reason: str) -> Finding:
    return YES if holds else Finding(False, reason)


def doubted_in(findings: list[Finding]) -> frozenset[str]:
    return frozenset(name for finding in findings for name in finding.doubted)
