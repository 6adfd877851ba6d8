"""`caprig solve`, and the part of it that `caprig repair` shares."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass, replace
from textwrap import indent

from caprig.cap.certify.attempt import Attempt
from caprig.cap.cli.certify import Certifier, files_of, require_goal, summary
from caprig.cap.cli.options import goal_errors_as_input, instruction_from, jobs_from, setup_from
from caprig.cap.cli.results import show_goal, show_rate, show_talk
from caprig.cap.cli.skills_notes import remember
from caprig.cap.cli.terminal import Terminal
from caprig.cap.models.choose import open_models
from caprig.cap.models.interface import Usage
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.documents import rehearsal_summary, to_json
from caprig.cap.rehearsal.episode import Episode, Setup
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.run_folder import POLICY, RESULT, default_folder, evidence, require_writable, save
from caprig.cap.rehearsal.vetting import vet_goal
from caprig.cap.repair.loop import PRACTICE_SEEDS, Demands, Loop, Outcome
from caprig.cap.repair.tasks import NoGoalError, describe_task, write_goal
from caprig.robot.errors import InputError, ServiceError


def run(arguments: Namespace) -> int:
    if not arguments.rounds:
        raise InputError("--rounds 0 asks no model, so it is only for `caprig repair`.")
    setup = setup_from(arguments, arguments.instruction)
    return Job(arguments, setup, instruction_from(arguments, setup)).complete()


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


class Job:
    def __init__(self, arguments: Namespace, setup: Setup, instruction: str, needs_goal: bool = True) -> None:
        self._arguments, self._setup, self._instruction = arguments, setup, instruction
        self._terminal = Terminal(arguments.json)
        self._folder = arguments.out or default_folder(instruction)
        self._certifier = Certifier(self._terminal, arguments, self._folder) if arguments.certify else None
        self._attempt: Attempt | None = None
        self._model, self._stronger = open_models(
            arguments.model, arguments.stronger_model, arguments.base_url
        )
        self._goal_by_model = needs_goal and setup.goal is None
        self._outcome = Outcome()

    def complete(self, given: str | None = None) -> int:
        """Returns the exit code."""
        terminal = self._terminal
        require_writable(self._folder)
        terminal.field("Instruction", self._instruction)
        terminal.field("Model", self._model.name if self._arguments.rounds else "none")
        if self._model.caveat and self._arguments.rounds:
            terminal.say(f"  {self._model.caveat}", "yellow")
        try:
            with goal_errors_as_input():
                self._work(given)
        except (ServiceError, KeyboardInterrupt) as error:
            if self._outcome.failed:
                self._outcome.reason = str(error) or "Interrupted."
                self._save()
            raise
        outcome = self._outcome
        terminal.say()
        if outcome.policy is None:
            terminal.field("Not solved", outcome.reason, "red")
        else:
            show_talk(terminal, outcome.episodes[0])
            show_rate(terminal, outcome.episodes, self._arguments.min_success)
            terminal.say(
                f"  Seeds {outcome.episodes[0].seed} to {outcome.episodes[-1].seed}, which repair never saw.",
                "dim",
            )
        if outcome.policy is not None:
            instruction = self._instruction if vars(self._arguments).get("instruction") else None
            remember(terminal, instruction, outcome.policy, self._setup)
        terminal.field("Tokens", _tokens(outcome.usage))
        try:
            if self._certifier and outcome.policy is not None:
                self._attempt = self._certifier.attempt(outcome.policy, self._setup)
        finally:
            # The program has been paid for, whatever becomes of its certificate.
            document = self._save()
        if self._arguments.json:
            print(document, end="")
        is_certified = self._attempt is not None and self._attempt.certificate is not None
        return 0 if (is_certified if self._certifier else outcome.policy is not None) else 1

    def _work(self, given: str | None) -> None:
        arguments, seed, usage = self._arguments, PRACTICE_SEEDS[0], Usage()
        vet_goal(self._setup, seed)
        task = describe_task(self._instruction, self._setup, seed)
        if self._goal_by_model:
            if self._setup.scene.goal:
                self._terminal.note("The scene's goal is for another instruction, so it is not used.")
            self._terminal.note("Writing the goal...")
            try:
                expression, usage = write_goal(self._model, task, self._setup, seed)
            except NoGoalError as error:
                self._outcome = Outcome(reason=str(error), usage=error.usage)
                return
            self._setup, task = replace(self._setup, goal=expression), replace(task, goal=expression)
        if goal := vet_goal(self._setup, seed):
            show_goal(self._terminal, goal, self._model.name if self._goal_by_model else None)
        if self._certifier:
            require_goal(goal)
        demands = Demands(
            arguments.seeds, arguments.first_seed, arguments.min_success, arguments.rounds, tunes=True
        )
        with Rehearser(self._setup, jobs_from(arguments)) as rehearser:
            observer, note = _Commentary(self._terminal), self._terminal.say
            loop = Loop(task, self._model, rehearser, demands, observer, self._stronger, note)
            self._outcome, loop.outcome.usage = loop.outcome, usage
            try:
                loop.run(given)
            except GoalError as error:
                if not self._goal_by_model:
                    raise
                self._outcome.reason = (
                    f"The model's goal does not suit every layout. {error} Give one with --goal."
                )

    def _save(self) -> str:
        """Only a program that passed is left as `policy.py`."""
        outcome = self._outcome
        document = to_json(
            {
                "solved": outcome.policy is not None,
                "reason": outcome.reason or None,
                "instruction": self._instruction,
                "model": self._model.name,
                "goal": self._setup.goal,
                "goal_written_by_model": self._goal_by_model,
                "policy": outcome.policy,
                "failed_attempts": [{"source": a.source, "report": a.report} for a in outcome.failed],
                "remedies": outcome.remedies,
                "usage": outcome.usage,
                "out": self._folder,
                **(
                    {"certification": summary(self._attempt, "No attempt was completed.")}
                    if self._certifier
                    else {}
                ),
                **rehearsal_summary(outcome.episodes if outcome.policy else []),
            }
        )
        files: dict[str, str | bytes] = {RESULT: document}
        for number, attempt in enumerate(outcome.failed, 1):
            files |= {
                f"attempts/{number}.py": attempt.source,
                f"attempts/{number}.txt": f"{attempt.report}\n",
            }
        if outcome.episodes or outcome.failed:
            self._terminal.note("Saving the traces and the report...")
            source = outcome.last_rehearsed or outcome.failed[-1].source
            brief = next((attempt.report for attempt in outcome.failed if attempt.source == source), "")
            files |= evidence(source, self._setup, outcome.episodes, outcome.failed, brief, outcome.suspects)
        if outcome.policy is not None:
            files[POLICY] = outcome.policy
        if self._attempt:
            files |= files_of(self._attempt)
        save(self._folder, files)
        names = sorted({name.replace("/", "/ ").split()[0] for name in files})
        self._terminal.field("Saved", f"{self._folder} ({', '.join(names)})")
        return document


def _tokens(usage: Usage) -> str:
    cached = f" ({usage.cache_read_tokens} from the cache)" if usage.cache_read_tokens else ""
    read = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    return f"{read} in{cached}, {usage.output_tokens} out"
