"""The work of `solve` and `repair`, for the commands and the Python API. A terminal hears how it goes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import indent

from caprig.cap.models.choose import open_models
from caprig.cap.models.interface import Usage
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.documents import Document, rehearsal_summary, to_json
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input, vet_goal
from caprig.cap.rehearsal.goals import BoundGoal, GoalError
from caprig.cap.rehearsal.run_folder import POLICY
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.goal_writing import NoGoalError, write_goal
from caprig.cap.repair.loop import PRACTICE_SEEDS, Demands, Outcome
from caprig.cap.repair.tasks import describe_task
from caprig.cap.repair.teaching import SkillLoop, SkillWriter
from caprig.cap.report.evidence import evidence
from caprig.cap.report.page import Story
from caprig.cap.workflows.certification import require_goal
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import instruction_from, jobs_from
from caprig.cap.workflows.skill_notes import remember
from caprig.cap.workflows.terminal import Terminal
from caprig.cap.workflows.wording import show_goal
from caprig.robot.errors import InputError


@dataclass(frozen=True)
class _Commentary:
    terminal: Terminal

    def writing(self, number: int) -> None:
        self.terminal.note("Writing a program..." if number == 1 else "Asking for a repair...")

    def trying(self, number: int, source: str) -> None:
        self.terminal.say(f"\nProgram, attempt {number}:", "bold")
        self.terminal.code(source)

    def rehearsing(self, episodes: Iterable[Episode], count: int, label: str) -> Iterable[Episode]:
        return self.terminal.progress(episodes, count, label)

    def failed(self, report: str) -> None:
        headline, _, details = report.partition("\n")
        self.terminal.say(headline, "red")
        if details:
            self.terminal.say(indent(details, "  "))


class Assignment:
    def __init__(self, options: WorkflowOptions, setup: Setup, skill: str | None = None) -> None:
        """With `skill`, every program must define a skill of that name, and call it."""
        is_repair = options.command == "repair"
        if not (options.rounds or is_repair):
            raise InputError("--rounds 0 asks no model, so it is only for `caprig repair`.")
        has_words = not is_repair or options.instruction is not None or bool(setup.scene.instruction)
        self.instruction = instruction_from(options, setup) if has_words else _purpose(setup)
        self.options, self.setup, self.skill = options, setup, skill
        self.model, self._stronger = open_models(
            options.model, options.stronger_model, options.base_url, options.api
        )
        if skill:
            self.model = SkillWriter(self.model, skill)
            self._stronger = self._stronger and SkillWriter(self._stronger, skill)
        self.goal_by_model = has_words and setup.goal is None and not setup.env
        self.goal: BoundGoal | None = None
        self.goal_is_confirmed = False
        self.outcome = Outcome()

    def work(self, terminal: Terminal, given: str | None = None) -> None:
        """Whatever it raises, `outcome` has the attempts so far."""
        terminal.field("Instruction", self.instruction)
        terminal.field("Model", self.model.name if self.options.rounds else "none")
        if self.model.caveat and self.options.rounds:
            terminal.say(f"  {self.model.caveat}", "yellow")
        with goal_errors_as_input():
            self._work(terminal, given)

    def keep_as_example(self, terminal: Terminal) -> None:
        # A skill's draft would teach a model to write the skill again, and not to import it.
        if self.outcome.policy is not None and not (self.skill or self.setup.env):
            instruction = self.instruction if self.options.instruction else None
            remember(terminal, instruction, self.outcome.policy, self.setup)

    def document(self, folder: Path, extra: Document | None = None) -> str:
        outcome = self.outcome
        return to_json(
            {
                "solved": outcome.policy is not None,
                "reason": outcome.reason or None,
                "instruction": self.instruction,
                "model": self.model.name,
                "goal": self.setup.goal,
                "goal_written_by_model": self.goal_by_model or self.setup.goal_model is not None,
                "policy": outcome.policy,
                "failed_attempts": [{"source": a.source, "report": a.report} for a in outcome.failed],
                "remedies": outcome.remedies,
                "usage": outcome.usage,
                "out": folder,
                **(extra or {}),
                **rehearsal_summary(outcome.episodes if outcome.policy else []),
            }
        )

    def files(self, folder: Path) -> dict[str, str | bytes]:
        """All but the result. Only a program that passed is left as `policy.py`."""
        outcome, files = self.outcome, dict[str, str | bytes]()
        for number, attempt in enumerate(outcome.failed, 1):
            files |= {
                f"attempts/{number}.py": attempt.source,
                f"attempts/{number}.txt": f"{attempt.report}\n",
            }
        if outcome.episodes or outcome.failed:
            source = outcome.last_rehearsed or outcome.failed[-1].source
            brief = next((attempt.report for attempt in outcome.failed if attempt.source == source), "")
            story = Story(
                self.instruction,
                self.model.name if self.options.rounds else None,
                outcome.failed,
                brief,
                outcome.suspects,
                folder,
            )
            files |= evidence(source, self.setup, outcome.episodes, story)
        if outcome.policy is not None:
            files[POLICY] = outcome.policy
        return files

    def _work(self, terminal: Terminal, given: str | None) -> None:
        options, seed, usage = self.options, PRACTICE_SEEDS[0], Usage()
        vet_goal(self.setup, seed)
        task = describe_task(self.instruction, self.setup, seed)
        if self.goal_by_model:
            if self.setup.scene.goal:
                terminal.note("The scene's goal is for another instruction, so it is not used.")
            terminal.note("Writing the goal...")
            try:
                expression, usage = write_goal(self.model, task, self.setup, seed)
            except NoGoalError as error:
                self.outcome = Outcome(reason=str(error), usage=error.usage)
                return
            self.setup = replace(self.setup, goal=expression, goal_model=self.model.name)
            task = replace(task, goal=expression)
        self.goal = vet_goal(self.setup, seed)
        if self.goal:
            show_goal(terminal, self.goal, self.setup.goal_model)
        if options.certify:
            require_goal(self.goal)
            if self.goal_by_model:
                self.goal_is_confirmed = terminal.confirm(
                    "Does this goal say all that you meant, and no more?"
                )
        demands = Demands(options.seeds, options.first_seed, options.min_success, options.rounds, tunes=True)
        with Rehearser(self.setup, jobs_from(options)) as rehearser:
            observer = _Commentary(terminal)
            loop = SkillLoop(task, self.model, rehearser, demands, observer, self._stronger, terminal.say)
            self.outcome, loop.outcome.usage, loop.skill = loop.outcome, usage, self.skill
            try:
                loop.run(given)
            except GoalError as error:
                if not self.goal_by_model:
                    raise
                self.outcome.reason = (
                    f"The model's goal does not suit every layout. {error} Give one with --goal."
                )


def tokens(usage: Usage) -> str:
    cached = f" ({usage.cache_read_tokens} from the cache)" if usage.cache_read_tokens else ""
    read = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    return f"{read} in{cached}, {usage.output_tokens} out"


def _purpose(setup: Setup) -> str:
    """For a program that comes with no instruction."""
    with goal_errors_as_input():
        goal = vet_goal(setup, PRACTICE_SEEDS[0])
    return f"make it so that {goal.condition}" if goal else "mend the program and keep what it is meant to do"
