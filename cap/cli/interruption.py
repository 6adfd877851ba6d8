"""Being terminated, or losing the terminal, ends a command as Ctrl-C does: after it has tidied up."""

import math
import os
import signal
import sys
import threading
import time
from typing import Any, Self

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ECHO_SECONDS = 1.0
"""`timeout`, `uv run` and an impatient hand send a second signal, which would cut the tidying short."""


class Interruption:
    def __init__(self) -> None:
        self.has_come = False
        self._number, self._raised_at = int(signal.SIGINT), -math.inf

    @property
    def exit_code(self) -> int:
        return 128 + self._number

    def __enter__(self) -> Self:
        # A signal that is ignored, as under nohup, stays so.
        usual = (signal.SIG_DFL, signal.default_int_handler)
        numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
        self._before = {n: signal.signal(n, self._raise) for n in numbers if signal.getsignal(n) in usual}
        self._hook, sys.unraisablehook = sys.unraisablehook, self._raise_again
        return self

    def __exit__(self, *_: object) -> None:
        sys.unraisablehook = self._hook
        for number, handler in self._before.items():
            if signal.getsignal(number) == self._raise:
                signal.signal(number, handler)

    def _raise(self, number: int, _: object) -> None:
        if time.monotonic() - self._raised_at > _ECHO_SECONDS:
            self.has_come, self._number, self._raised_at = True, number, time.monotonic()
            raise KeyboardInterrupt

    def _raise_again(self, lost: Any) -> None:
        """Python drops an exception that is raised in a finaliser or a weak reference's callback."""
        if not issubclass(lost.exc_type, KeyboardInterrupt):
            self._hook(lost)
            return
        self._raised_at = -math.inf
        timer = threading.Timer(0.05, os.kill, (os.getpid(), self._number))
        timer.daemon = True
        timer.start()
