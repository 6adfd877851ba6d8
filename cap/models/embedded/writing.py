"""Writes a goal or a program line by line, leaving every choice in the grammar to a chooser."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from caprig.cap.models.embedded.grammar import Grammar, Plan, goal_source, program_source, refusal_source
from caprig.cap.models.embedded.steps import Step
from caprig.cap.models.interface import Attempt, Task

END = "#"
"""Ends an answer, by starting the comment that would introduce the next one."""
REFUSE = "refuse()"

Chooser = Callable[[Sequence[str], Sequence[str]], str]
"""Given the lines so far and the lines that may follow, returns one of the latter."""

_MOST_PLANS = 40


@dataclass(frozen=True)
class Form:
    """How a plan is spelled: as a goal or as a program."""

    line: Callable[[Step], str]
    source: Callable[[Plan], str]


GOAL = Form(lambda step: step.outcome.text, goal_source)
PROGRAM = Form(lambda step: step.action.text, program_source)


def _grammar_for(task: Task) -> Grammar:
    """The instruction's grammar, or that of the goal's words if the instruction offers nothing to do."""
    grammar = Grammar(task.instruction, task.objects, task.skills)
    if task.goal and not grammar.mentions:
        return Grammar(
            task.goal.replace('find_all("', "every ").replace("&", " and "), task.objects, task.skills
        )
    return grammar


def write(task: Task, form: Form, choose: Chooser, failed: Sequence[Attempt]) -> str | None:
    """The chooser's first answer that has not failed already, if there is one."""
    grammar = _grammar_for(task)
    excluded = {_normal_form(attempt.source) for attempt in failed}

    def source(plan: Plan) -> str:
        reason = grammar.refusal(plan)
        return form.source(plan) if reason is None else refusal_source(reason)

    def is_new(plan: Plan) -> bool:
        return _normal_form(source(plan)) not in excluded

    def plans(plan: Plan) -> Iterator[Plan | None]:
        """Finished plans in order of preference, with None for each dead end."""
        options: dict[str, Plan] = {form.line(step): (*plan, step) for step in grammar.next_steps(plan)}
        if grammar.is_complete(plan) and is_new(plan):
            options[END] = plan
        if not plan and not failed and not (task.goal and options):
            options[REFUSE] = plan
        while options:
            lines = sorted(options)
            line = lines[0] if len(lines) == 1 else choose([form.line(step) for step in plan], lines)
            chosen = options.pop(line)
            yield from [chosen] if line in (END, REFUSE) else plans(chosen)
        yield None

    answer = next((plan for plan in islice(plans(()), _MOST_PLANS) if plan is not None), None)
    return None if answer is None else source(answer)


def _normal_form(source: str) -> str:
    """The same for programs that differ only in layout, comments and imports."""
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):
        return source
    return "\n".join(ast.dump(node) for node in body if not isinstance(node, ast.Import | ast.ImportFrom))
