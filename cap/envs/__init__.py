"""Gymnasium environments. Importing this registers two for each built-in task."""

from caprig.cap.suite.catalogue import TASKS
from caprig.robot.extras import missing_extra

try:
    import gymnasium
except ImportError as error:
    raise missing_extra("caprig.cap.envs", "gym") from error

from caprig.cap.envs.motion import MotionEnv
from caprig.cap.envs.program import ProgramEnv

__all__ = ["MotionEnv", "ProgramEnv"]

for _name in sorted(path.stem for path in TASKS.glob("*.yaml")):
    gymnasium.register(
        f"caprig/{_name}-v0", f"{__name__}:MotionEnv", max_episode_steps=500, kwargs={"scene": _name}
    )
    gymnasium.register(f"caprig/{_name}-program-v0", f"{__name__}:ProgramEnv", kwargs={"scene": _name})
