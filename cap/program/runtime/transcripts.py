"""Evaluating a goal without starting a process, when it would be told just what it was told before.

A goal is a function of the answers to its calls, since its sandbox has no clock, no files and a fixed seed.
"""

from dataclasses import dataclass

from caprig.cap.program.failure import Failure
from caprig.cap.program.library import NO_BUNDLE, Bundle
from caprig.cap.program.runtime.sandbox import Call, Handler, evaluate_goal
from caprig.skills.api.channel import Json, NotFoundError

_MOST_GOALS = 32


@dataclass(frozen=True)
class _Transcript:
    exchanges: list[tuple[Call, Json]]
    conditions: list[Json]
    bundle: Bundle

    def is_repeated_by(self, handler: Handler) -> bool:
        try:
            return all(handler(call) == answer for call, answer in self.exchanges)
        except (NotFoundError, ValueError):
            return False


_latest: dict[str, _Transcript] = {}


def remembered_goal(expression: str, handler: Handler, bundle: Bundle = NO_BUNDLE) -> list[Json] | None:
    """Its conditions, if this handler answers every call as the last one did."""
    transcript = _latest.get(expression)
    is_same = transcript and transcript.bundle == bundle and transcript.is_repeated_by(handler)
    return transcript.conditions if transcript and is_same else None


def evaluate_and_remember(
    expression: str, handler: Handler, bundle: Bundle = NO_BUNDLE
) -> list[Json] | Failure:
    calls: list[Call] = []
    answers: list[Json] = []

    def noting(call: Call) -> Json:
        calls.append(call)
        answers.append(handler(call))
        return answers[-1]

    result = evaluate_goal(expression, noting, bundle=bundle)
    # A call that raised has no answer, and a goal may have caught it.
    if not isinstance(result, Failure) and len(calls) == len(answers):
        if len(_latest) >= _MOST_GOALS:
            _latest.clear()
        _latest[expression] = _Transcript(list(zip(calls, answers, strict=True)), result, bundle)
    return result
