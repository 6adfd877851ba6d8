"""The loop: models, program check and sandbox, rehearsal, repair and the command line.

`from caprig import cap` gives the Python API, which starts at `cap.Bench`. In IPython it adds `%%cap`.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from caprig.cap.deploy.refusal import NotRunError as NotRunError
    from caprig.cap.notebook.bench import Bench as Bench
    from caprig.cap.notebook.findings import Admission as Admission
    from caprig.cap.notebook.findings import Certification as Certification
    from caprig.cap.notebook.findings import Check as Check
    from caprig.cap.notebook.findings import Skills as Skills
    from caprig.cap.notebook.findings import View as View
    from caprig.cap.notebook.options import Options as Options
    from caprig.cap.notebook.runs import Run as Run
    from caprig.cap.notebook.runs import Solution as Solution
    from caprig.robot.errors import InputError as InputError
    from caprig.robot.errors import ServiceError as ServiceError
else:
    # `caprig --help` and the sandbox import this package, so nothing is loaded until it is used.
    _EXPORTS = {
        "caprig.cap.deploy.refusal": ("NotRunError",),
        "caprig.cap.notebook.bench": ("Bench",),
        "caprig.cap.notebook.findings": ("Admission", "Certification", "Check", "Skills", "View"),
        "caprig.cap.notebook.options": ("Options",),
        "caprig.cap.notebook.runs": ("Run", "Solution"),
        "caprig.robot.errors": ("InputError", "ServiceError"),
    }
    __all__ = [name for names in _EXPORTS.values() for name in names]

    def __getattr__(name):
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"caprig.cap has no {name!r}. The API starts at cap.Bench().")

    def __dir__():
        return __all__


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext caprig.cap`."""
    import_module("caprig.cap.notebook.magic").register(shell)


if _shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
    load_ipython_extension(_shell)
