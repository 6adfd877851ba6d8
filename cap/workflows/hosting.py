"""Working as a guest in the user's process, where a command has one to itself."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType

from caprig.cap.deploy.refusal import NotRunError
from caprig.robot.errors import InputError, ServiceError

_THREADS = ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM")


@contextmanager
def plain_errors() -> Iterator[None]:
    """IPython shows caprig's errors, and an interruption, as one message."""
    try:
        yield
    except (InputError, ServiceError, NotRunError, KeyboardInterrupt) as error:
        from caprig.cap.workflows.terminal import printable

        is_interruption = isinstance(error, KeyboardInterrupt)
        message = "Interrupted." if is_interruption else f"{type(error).__name__}: {printable(str(error))}"
        vars(error)["_render_traceback_"] = partial(list, [message])
        raise


@contextmanager
def hosted() -> Iterator[None]:
    """Workers start as a command's do, and an interruption ends them."""
    main, unset = sys.modules["__main__"], [name for name in _THREADS if name not in os.environ]
    try:
        # A spawned worker would run the user's script again, and needs nothing from it.
        if getattr(main, "__file__", None) or getattr(main, "__spec__", None):
            sys.modules["__main__"] = ModuleType("__main__")
        os.environ.update(dict.fromkeys(unset, "1"))
        with plain_errors():
            yield
    except KeyboardInterrupt as error:
        from caprig.cap.program.runtime.launcher import shut_down

        # A shell keeps the traceback, and with it any generator that has workers to close.
        traceback.clear_frames(error.__traceback__)
        shut_down()
        raise
    finally:
        sys.modules["__main__"] = main
        for name in unset:
            os.environ.pop(name, None)
