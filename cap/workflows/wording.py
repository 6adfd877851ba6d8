"""How findings, goals and rates are shown."""

import statistics
from collections import Counter
from collections.abc import Sequence

from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goals import BoundGoal
from caprig.cap.rehearsal.rates import Rate, seeds_text
from caprig.cap.workflows.terminal import Terminal
from caprig.monitors.conditions.terms import conjuncts

_MOST_LINES = 20


def show_goal(terminal: Terminal, goal: BoundGoal, author: str | None = None) -> None:
    """In plain words, as bound to one layout. `author` is the model that wrote it."""
    parts = [str(part) for part in conjuncts(goal.condition)]
    terminal.field("Goal", parts[0] if len(parts) == 1 else "".join(f"\n  - {part}" for part in parts))
    terminal.say(f"  {goal.expression}", "dim")
    if author:
        terminal.say(f"  A model wrote this goal ({author}). Success means meeting it, so read it.", "yellow")
    if goal.holds_at_start:
        terminal.say(
            "  This already holds at the start, so a program that does nothing would pass.", "yellow"
        )


def show_rate(terminal: Terminal, episodes: Sequence[Episode], min_success: float) -> None:
    rate = Rate.of(episode.passed for episode in episodes)
    graded = episodes[0].success is not None
    basis = "by the simulator's true state" if graded else "by the monitors' verdict, as there is no goal"
    terminal.field("Success", f"{rate}, {basis}", "green" if rate.share >= min_success else "red")
    stopped = sum(bool(episode.success) and not episode.passed for episode in episodes)
    if stopped:
        terminal.say(f"  In {stopped} the goal was met, but the program did not run to its end.", "red")
    verdicts = Counter(episode.verdict for episode in episodes)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    if mistaken := sum(episode.verdict == "pass" and episode.success is False for episode in episodes):
        summary += f"; {mistaken} of the passes truly failed"
    terminal.field("Monitors", summary)
    if struck := [episode.fault for episode in episodes if episode.fault]:
        delays = [episode.delay for episode in episodes if episode.delay is not None]
        speed = f", after {statistics.median(delays):.2f} s (median)" if delays else ""
        terminal.field(
            "Fault",
            f"{struck[0].name} struck {len(struck)} times and was detected {len(delays)} times{speed}",
        )
    if alarms := Counter(alarm.monitor for episode in episodes for alarm in episode.alarms):
        terminal.field("Alarms", ", ".join(f"{count} {monitor}" for monitor, count in alarms.most_common()))
    if unlucky := [episode for episode in episodes if episode.mishaps]:
        seed, first = unlucky[0].seed, unlucky[0].mishaps[0]
        terminal.field(
            "Mishaps",
            f"in {len(unlucky)} of {len(episodes)}. Seed {seed} at {first.time:.2f} s: {first.message}",
            "yellow",
        )
    causes: dict[str, list[int]] = {}
    for episode in episodes:
        if failure := episode.failure:
            causes.setdefault(failure.kind + (f" at line {failure.line}" if failure.line else ""), []).append(
                episode.seed
            )
    for cause, seeds in sorted(causes.items(), key=lambda item: -len(item[1])):
        terminal.say(f"  {len(seeds)} x {cause} ({seeds_text(seeds)})")


def show_talk(terminal: Terminal, episode: Episode) -> None:
    """What the program said and printed in one episode."""
    if trace := episode.trace:
        lines = [said.text for step in trace.steps for said in step.said] + trace.output.splitlines()
        for line in lines[:_MOST_LINES]:
            terminal.field(f"Seed {episode.seed} says", line)
        if len(lines) > _MOST_LINES:
            terminal.say(f"  ... and {len(lines) - _MOST_LINES} more lines, which --out keeps in the trace.")
