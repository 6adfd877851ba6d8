"""Who wrote a goal. A certificate vouches for the goal alone, so a model's reading needs a person's word."""

import shlex

from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.rehearsal.setup import Setup


def goal_author(setup: Setup, is_confirmed: bool) -> str:
    """In words, to follow "written by". Raises NotRunError for a model's goal that nobody has confirmed."""
    if setup.goal_model is None:
        return (
            "the scene file's author" if setup.goal == setup.scene.goal else "the user, who gave it as --goal"
        )
    if not is_confirmed:
        raise NotRunError(
            f"A model ({setup.goal_model}) wrote the goal, and nobody has confirmed it. If it says all that "
            f"you meant, certify the program with --goal {shlex.quote(setup.goal or '')}"
        )
    return f"a model ({setup.goal_model}), and confirmed by the user"
