"""Writes a goal or a program line by line, leaving every choice that the words allow to a chooser."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from caprig.cap.models.embedded.grammar import Grammar, Plan, goal_source, program_source, refusal_source
from caprig.cap.models.embedded.guard.readings import Readings
from caprig.cap.models.embedded.steps import Step
from caprig.cap.models.interface import Attempt, Task

END = "#"
"""Ends an answer, by starting the comment that would introduce the next one."""
REFUSE = "refuse()"

Chooser = Callable[[Sequence[str], Sequence[str]], str]
"""Given the lines so far and the lines that may follow, returns one of the latter."""

_MOST_PLANS = 40
_ADVICE = "Use a larger model (set ANTHROPIC_API_KEY, or give --base-url)"


@dataclass(frozen=True)
class Form:
    """How a plan is spelled: as a goal or as a program."""

    line: Callable[[Step], str]
    source: Callable[[Plan], str]


GOAL = Form(lambda step: step.outcome.text, goal_source)
PROGRAM = Form(lambda step: step.action.text, program_source)


def write(task: Task, form: Form, choose: Chooser, failed: Sequence[Attempt]) -> str | None:
    """The chooser's first answer that has not failed already, if there is one.

    It is a reading of all the instruction's words, unless the user gave the goal. That goal then says what
    success is, and rehearsal can tell which of the grammar's other plans meets it.
    """
    grammar = Grammar(task.instruction, task.objects, task.skills)
    readings = Readings(task.instruction, task.objects, task.skills, grammar)
    excluded = {_normal_form(attempt.source) for attempt in failed}
    of_the_goal = [plan for plan in readings.plans if goal_source(plan) == task.goal]
    plans = of_the_goal or readings.plans
    may_refuse = not failed and not task.goal

    def is_new(plan: Plan) -> bool:
        return _normal_form(form.source(plan)) not in excluded

    def next_steps(plan: Plan) -> list[Step]:
        return [other[len(plan)] for other in plans if other[: len(plan)] == plan and other != plan]

    answer = _first(form, choose, next_steps, lambda plan: plan in plans and is_new(plan), may_refuse)
    if answer is None and task.goal and not of_the_goal:
        wide = grammar if grammar.mentions else _grammar_of_goal(task, task.goal)

        def can_be_tried(plan: Plan) -> bool:
            return wide.is_complete(plan) and is_new(plan) and wide.missing_object(plan) is None

        answer = _first(form, choose, wide.next_steps, can_be_tried, may_refuse=False)
    if answer:
        return form.source(answer)
    return None if failed else refusal_source(_why_not(task, grammar, readings))


def _first(
    form: Form,
    choose: Chooser,
    next_steps: Callable[[Plan], list[Step]],
    is_answer: Callable[[Plan], bool],
    may_refuse: bool,
) -> Plan | None:
    """The plan that the chooser likes best. It is empty if the chooser refuses."""

    def plans(plan: Plan) -> Iterator[Plan | None]:
        """Finished plans in order of preference, with None for each dead end."""
        options: dict[str, Plan] = {form.line(step): (*plan, step) for step in next_steps(plan)}
        if plan and is_answer(plan):
            options[END] = plan
        if not plan and may_refuse:
            options[REFUSE] = plan
        while options:
            lines = sorted(options)
            line = lines[0] if len(lines) == 1 else choose([form.line(step) for step in plan], lines)
            chosen = options.pop(line)
            yield from [chosen] if line in (END, REFUSE) else plans(chosen)
        yield None

    return next((plan for plan in islice(plans(()), _MOST_PLANS) if plan is not None), None)


def _grammar_of_goal(task: Task, goal: str) -> Grammar:
    """For an instruction that offers nothing to do, such as "tidy up"."""
    return Grammar(goal.replace('find_all("', "every ").replace("&", " and "), task.objects, task.skills)


def _why_not(task: Task, grammar: Grammar, readings: Readings) -> str:
    reasons = [grammar.missing_object()]
    if words := readings.unknown_words:
        reasons.append(f"the embedded model does not understand {', '.join(map(repr, words))}")
    reason = "; ".join(filter(None, reasons)) or (
        f"the embedded model cannot tell what goes where in {task.instruction!r:.200}"
    )
    return f"{reason}. {_ADVICE}{'' if task.goal else ', or state the goal with --goal'}."


def _normal_form(source: str) -> str:
    """The same for programs that differ only in layout, comments and imports."""
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):
        return source
    return "\n".join(ast.dump(node) for node in body if not isinstance(node, ast.Import | ast.ImportFrom))
