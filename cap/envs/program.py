"""A task whose action is a whole program, for training code models."""

import string
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium import spaces

from caprig.cap.envs.common import layout_seed, progress, setup_of
from caprig.cap.models.interface import Attempt
from caprig.cap.models.prompt import failure_text, prompt_text
from caprig.cap.program.failure import ran_to_its_end
from caprig.cap.program.source import clean_source, parse
from caprig.cap.program.trust import require_confinement
from caprig.cap.rehearsal.documents import episode_summary
from caprig.cap.rehearsal.episode import play, start_world
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.repair.briefs import episode_brief, static_brief
from caprig.cap.repair.tasks import describe_task
from caprig.robot.io.documents import MAX_BYTES
from caprig.sim.engines.names import Engine

REWARDS = {"parses": 0.05, "type_checks": 0.05, "runs": 0.1, "progress": 0.3, "goal": 0.5}


class AnyText(spaces.Text):
    """It samples printable ASCII, and contains all of Unicode."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset=string.printable)

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        short = (int(self.np_random.integers(200)), None)
        return super().sample(short if mask is None and probability is None else mask, probability)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length


class ProgramEnv(gymnasium.Env[str, str]):
    """The first observation is the prompt that `caprig solve` would send; later ones report a failure.

    An episode ends on a flawless program, or after `attempts`. A step earns what it adds to the best so far.
    """

    def __init__(
        self,
        scene: str | Path,
        cell: str | Path = "built_in",
        arm: str | None = None,
        engine: Engine = "mujoco",
        attempts: int = 1,
        skills: str | Path | None = None,
    ) -> None:
        require_confinement("an agent")
        self._setup, self._attempts = setup_of(scene, cell, arm, engine, skills), attempts
        self.action_space, self.observation_space = AnyText(MAX_BYTES), AnyText(MAX_BYTES)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        self._seed = seed = layout_seed(seed, self.np_random)
        self._drawn = drawn = self._setup.for_seed(seed)
        _, goal = start_world(drawn, seed)
        assert goal
        self._goal, self._best, self._tried = goal, 0.0, 0
        task = describe_task(drawn.scene.instruction or goal.as_instruction, drawn, seed)
        return prompt_text(task), {"seed": seed, "instruction": task.instruction}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """The action may be a whole chat answer, with the program in a fenced block."""
        source = clean_source(action[:MAX_BYTES])
        stages, report, episode = self._grade(source)
        score = round(sum(REWARDS[stage] * share for stage, share in stages.items()), 6)
        reward, self._best, self._tried = (
            max(score - self._best, 0.0),
            max(score, self._best),
            self._tried + 1,
        )
        info = {
            "seed": self._seed,
            "stages": stages,
            "is_success": bool(stages["goal"]),
            "rehearsal": episode,
        }
        observation = failure_text(Attempt(source, report), "program") if report else "The goal is met."
        return observation, reward, score == 1 or self._tried >= self._attempts, False, info

    def _grade(self, source: str) -> tuple[dict[str, float], str, dict[str, Any]]:
        stages = dict.fromkeys(REWARDS, 0.0)
        try:
            stages["parses"] = float(bool(vars(parse(source))["body"]))
        except SyntaxError:
            stages["parses"] = 0.0
        if (diagnostics := vet_for(source, self._drawn)) or not stages["parses"]:
            return stages, static_brief(source, diagnostics), {}
        episode, world = play(source, self._drawn, self._seed)
        stages["type_checks"] = 1.0
        stages["runs"] = float(ran_to_its_end(episode.failure))
        stages["progress"] = (
            1.0 if episode.success else min(max(progress(self._goal, world.truth()), 0.0), 0.99)
        )
        stages["goal"] = float(episode.passed)
        return stages, "" if episode.passed else episode_brief(source, episode), episode_summary(episode)
