"""What caprig is told about each of robosuite's tasks, and one episode of it."""

from dataclasses import dataclass
from pathlib import Path

from foreign.adapter import Robosuite

from caprig.cap.rehearsal.episode import EpisodeRunner
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.model.cell import load_cell
from caprig.robot.objects.parts import Part


@dataclass(frozen=True)
class Task:
    arena: str
    catalogue: tuple[Part, ...]
    program: str

    @property
    def cell(self):
        return load_cell(Path(__file__).with_name(f"{self.arena}.yaml"))


def _cube(color, smallest, largest):
    return Part(f"{color} cube", "cube", "box", (smallest,) * 3, (largest,) * 3, (color,))


_CAN = Part("can", "can", "cylinder", (0.047, 0.047, 0.077), (0.05, 0.05, 0.08), ("red",))
"""50 by 80 mm, less its bevels."""
TASKS = {
    "Lift": Task("table", (_cube("red", 0.04, 0.044),), 'pick("red cube")\n'),
    "Stack": Task(
        "table", (_cube("red", 0.04, 0.04), _cube("green", 0.05, 0.05)), 'put("red cube", on("green cube"))\n'
    ),
    "PickPlaceCan": Task("bins", (_CAN,), 'put("can", at((0.68, 0.46)))\n'),
}


def environment_of(name):
    return Robosuite(name, TASKS[name].cell, TASKS[name].catalogue)


def play(environment, task, seed):
    """Success is read once, half a second after the program's end."""
    return EpisodeRunner(environment, seed, Monitoring("on")).play(task.program)
