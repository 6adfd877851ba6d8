"""Whether code that nobody has read may run on this system."""

import os

from caprig.cap.program.runtime.launcher import missing_layers
from caprig.robot.errors import InputError

OPT_IN = "CAPRIG_ALLOW_UNCONFINED"


def require_confinement(author: str) -> None:
    """Call it before asking a chat model or an agent for code, which may be any Python at all."""
    if "seccomp" in missing_layers() and os.environ.get(OPT_IN) != "1":
        raise InputError(
            f"This system has no seccomp, so code that {author} writes could act with your rights, and "
            "caprig will not run it. Use Linux with libseccomp (a container will do) or `--model local`. "
            f"To accept the risk, set {OPT_IN}=1."
        )
