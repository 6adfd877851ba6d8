"""What to say when a part of caprig needs a library that is optional."""

import shlex
import shutil
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from caprig.robot.errors import InputError

_LIBRARIES = {"gym": "Gymnasium", "owl": "OWL-ViT", "pybullet": "PyBullet", "ray": "Ray"}


def missing_extra(purpose: str, extra: str) -> InputError:
    return InputError(f"{purpose} needs {_LIBRARIES[extra]}: {install_command(extra)}")


def install_command(extra: str) -> str:
    """It names the extra's libraries, since caprig's own name on a registry would be a stranger's."""
    declared = (line.partition(";") for line in requires("caprig") or ())
    libraries = shlex.join(name.strip() for name, _, marker in declared if f'extra == "{extra}"' in marker)
    python = shlex.quote(sys.executable)
    if find_spec("pip"):
        return f"{python} -m pip install {libraries}"
    # An environment that uv made has no pip.
    if shutil.which("uv"):
        return f"uv pip install --python {python} {libraries}"
    return f"{python} -m ensurepip && {python} -m pip install {libraries}"
