"""An episode played again, keeping what its trace leaves out: the signals, plans, looks and world."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from caprig.cap.rehearsal.episode import Episode, start_episode
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.trace import Step
from caprig.monitors.temporal.signals import Monitor, Reading
from caprig.robot.geometry.camera import Frame
from caprig.robot.interface import Watcher, unwatched
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.solid import Solid
from caprig.sim.foreign.robot import ForeignRobot
from caprig.sim.world import World
from caprig.skills.control.contacts import Contact

_MOST_LOOKS = 24
Signals = dict[Monitor, list[tuple[float, float]]]
"""Each monitor's times and scores."""


@dataclass(frozen=True, eq=False)
class Look:
    """A frame that the belief took in, and what it then held."""

    time: float
    frames: list[Frame]
    seen: dict[str, Solid]
    doubts: list[str]
    """A sentence for each other object that it knows of."""


@dataclass(frozen=True)
class Recording:
    source: str
    setup: Setup
    episode: Episode
    world: World | ForeignRobot
    signals: Signals
    plans: list[tuple[float, Trajectory]]
    """Each with the time at which the arm began to follow it."""
    looks: list[Look]
    ended: float
    """When the program did. The goal is judged a little later."""

    @property
    def failed_at(self) -> float | None:
        if (failure := self.episode.failure) is None:
            return None
        if self.steps and self.steps[-1].error:
            return self.steps[-1].end
        return self.world.now() if failure.kind == "goal" else self.ended

    @property
    def first_trouble(self) -> float | None:
        """The time of the first alarm, mishap or failure."""
        episode = self.episode
        times = [alarm.time for alarm in episode.alarms] + [mishap.time for mishap in episode.mishaps]
        times += [step.end for step in episode.all_steps() if step.error]
        return min(times + ([] if self.failed_at is None else [self.failed_at]), default=None)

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

    execution, context, looks, ends = runner.execution, runner.execution.context, list[Look](), list[float]()
    take_in, settle = context.take_in, execution.settle
    if isinstance(world, ForeignRobot):
        world.film = []

    def note_look() -> None:
        if context.frames:
            tracks = context.belief.tracks
            seen = {name: t.solid for name, t in tracks.items() if t.status == "seen" or not t.doubt}
            doubts = [f"The {name} {track.doubt}." for name, track in tracks.items() if name not in seen]
            looks.append(Look(world.now(), context.frames, seen, doubts))
            if len(looks) > _MOST_LOOKS:
                del looks[min(range(1, len(looks) - 1), key=lambda k: looks[k + 1].time - looks[k - 1].time)]

    def looking(frames: Sequence[Frame], contacts: Contact = Contact.NONE, again: bool = False) -> None:
        try:
            take_in(frames, contacts, again)
        finally:
            note_look()

    def settling() -> None:
        ends.append(world.now())
        settle()

    def following(trajectory: Trajectory, watcher: Watcher = unwatched) -> None:
        plans.append((world.now(), trajectory))
        follow(trajectory, watcher)

    with ExitStack() as taps:
        taps.enter_context(_tapped(world, "follow", following))
        taps.enter_context(_tapped(context, "take_in", looking))
        taps.enter_context(_tapped(execution, "settle", settling))
        note_look()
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
        return Recording(source, setup, runner.play(source), world, signals, plans, looks, ends[0])


@contextmanager
def _tapped(owner: object, method: str, stand_in: object) -> Iterator[None]:
    """On this one instance. Taking it off again breaks the cycle that would keep the world alive."""
    setattr(owner, method, stand_in)
    try:
        yield
    finally:
        delattr(owner, method)
