"""An episode played again, keeping what its trace leaves out: the signals, the plans and the world."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from caprig.cap.rehearsal.episode import Episode, Setup, start_episode
from caprig.cap.rehearsal.trace import Step
from caprig.monitors.temporal.signals import Monitor, Reading
from caprig.robot.interface import Watcher, unwatched
from caprig.robot.motion.trajectory import Trajectory
from caprig.sim.world import World

Signals = dict[Monitor, list[tuple[float, float]]]
"""Each monitor's times and scores."""


@dataclass(frozen=True)
class Recording:
    source: str
    setup: Setup
    episode: Episode
    world: World
    signals: Signals
    plans: list[tuple[float, Trajectory]]
    """Each with the time at which the arm began to follow it."""

    @property
    def steps(self) -> list[Step]:
        return self.episode.steps

    def step_at(self, time: float) -> Step | None:
        return next((step for step in self.steps if step.start <= time < step.end), None)


def record_episode(source: str, setup: Setup, seed: int) -> Recording:
    """The same episode as `play` gives."""
    runner = start_episode(source, setup, seed)
    world, watchdog, follow = runner.robot, runner.execution.context.watchdog, runner.robot.follow
    signals: Signals = {}
    plans: list[tuple[float, Trajectory]] = []

    def following(trajectory: Trajectory, watcher: Watcher = unwatched) -> None:
        plans.append((world.now(), trajectory))
        follow(trajectory, watcher)

    with ExitStack() as taps:
        taps.enter_context(_tapped(world, "follow", following))
        if watchdog:
            judge = watchdog.judge

            def judging(readings: Iterable[Reading]) -> bool:
                # Fresh peaks give this call's scores just as the watchdog counts them.
                heard, peaks = list(readings), watchdog.peaks
                watchdog.peaks = scores = {reading.monitor: 0.0 for reading in heard}
                fired = judge(heard)
                watchdog.peaks = peaks
                for monitor, score in scores.items():
                    peaks[monitor] = max(peaks[monitor], score)
                    signals.setdefault(monitor, []).append((world.now(), score))
                return fired

            taps.enter_context(_tapped(watchdog, "judge", judging))
        return Recording(source, setup, runner.play(source), world, signals, plans)


@contextmanager
def _tapped(owner: object, method: str, stand_in: object) -> Iterator[None]:
    """On this one instance. Taking it off again breaks the cycle that would keep the world alive."""
    setattr(owner, method, stand_in)
    try:
        yield
    finally:
        delattr(owner, method)
