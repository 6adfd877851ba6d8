"""What a program is rehearsed in. It loads no simulator, so that `caprig check` stays quick."""

from dataclasses import dataclass, field, replace

from caprig.cap.program.library import NO_LIBRARY, Library
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.errors import InputError
from caprig.robot.model.cell import Cell
from caprig.robot.objects.parts import Part
from caprig.sim.engines.names import Engine
from caprig.sim.scene.scene import Scene
from caprig.sim.scene.variables import Value, fill


@dataclass(frozen=True)
class Setup:
    """All that a rehearsal depends on, but for the program and the seed."""

    scene: Scene
    cell: Cell
    goal: str | None = None
    use_catalogue: bool = True
    monitoring: Monitoring = field(default_factory=Monitoring)
    fault: str | None = None
    engine: Engine = "mujoco"
    constants: dict[str, Value] = field(default_factory=dict)
    """Predefined in the program. `for_seed` sets them."""
    library: Library = NO_LIBRARY
    """The user's own skills, which the program and the goal may import."""
    goal_model: str | None = None
    """The model that wrote the goal, if one did."""
    env: str | None = None
    """The foreign simulator's task that it is played in. The scene is then only a catalogue."""

    def for_seed(self, seed: int) -> "Setup":
        """With the scene's variables drawn and filled in. Any seed can then lay it out."""
        if not self.scene.variables:
            return self
        try:
            goal = self.goal and fill(self.goal, self.scene.draw(seed))
        except ValueError as error:
            raise InputError(f"The goal cannot be used: {error}") from error
        return replace(self, scene=self.scene.for_seed(seed), goal=goal, constants=self.scene.constants(seed))

    @property
    def catalogue(self) -> tuple[Part, ...]:
        return self.scene.catalogue() if self.use_catalogue else ()
