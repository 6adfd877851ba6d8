"""The first point at which a failing seed parts from a passing one."""

from dataclasses import dataclass
from itertools import zip_longest

from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.trace import Step


@dataclass(frozen=True)
class Divergence:
    text: str
    turns: tuple[int, ...] = ()
    """Where each went next, if they took different ways through the program."""


def first_divergence(failing: Episode, passing: Episode) -> Divergence | None:
    lead = f"Seed {passing.seed} passes"
    here: dict[str, str] = {}
    there: dict[str, str] = {}
    for ours, theirs in zip_longest(_steps(failing), _steps(passing)):
        if ours is None or theirs is None or (ours.line, ours.skill) != (theirs.line, theirs.skill):
            if ours is None and failing.failure and failing.failure.line:
                way = f"this one stops at line {failing.failure.line}"
            else:
                way = f"this one {_goes(ours)}"
            turns = tuple(step.line for step in (ours, theirs) if step and step.line)
            return Divergence(f"{lead}. They run the same steps until it {_goes(theirs)} and {way}.", turns)
        here |= ours.variables
        there |= theirs.variables
        if _result(ours) != _result(theirs):
            differing = [name for name in here if here[name] != there.get(name, here[name])][-3:]
            values = "; ".join(
                f"{name} = {here[name]:.60} here, {there[name]:.60} there" for name in differing
            )
            return Divergence(
                f"{lead}. They first differ at line {ours.line}: {call_text(ours)} {_result(ours)} here, and "
                f"{call_text(theirs)} {_result(theirs)} there." + f" {values}." * bool(values)
            )
    return None


def call_text(step: Step) -> str:
    return f"{step.skill}({', '.join(f'{name}: {value:.120}' for name, value in step.arguments.items())})"


def _steps(episode: Episode) -> list[Step]:
    return [step for step in episode.steps if step.line]


def _goes(step: Step | None) -> str:
    return f"goes on to line {step.line}" if step else "ends"


def _result(step: Step) -> str:
    if step.error:
        return "is stopped"
    if step.skill == "holds":
        return "is true" if all(check.holds for check in step.checks[-1:]) else "is false"
    if step.skill == "close_gripper":
        return (
            "catches something"
            if any("gripper" in b.where for b in step.after.values())
            else "catches nothing"
        )
    return "ends" if step.progress is None else f"leaves {step.progress:.0%} of the goal met"
