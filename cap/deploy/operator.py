"""Waiting for a person's go: typed at the terminal, or through a service under `ros2 launch`."""

import os
import select
import sys
import termios
from collections.abc import Callable
from typing import Any

from std_srvs.srv import Trigger

from caprig.cap.deploy.refusal import NoGoError
from caprig.robot.ros import names
from caprig.robot.ros.sensors import spin_until

_PATIENCE = 600.0


class Operator:
    def __init__(self, node: Any, say: Callable[[str], None], has_terminal: bool = True) -> None:
        self._node, self._say, self._reads = node, say, has_terminal and sys.stdin is not None

    def require_go(self, action: str) -> None:
        """Raises NoGoError without one.

        The service exists only while this waits, and a terminal's type-ahead is thrown away.
        """
        answers: list[bool] = []

        def go(_: Any, response: Any) -> Any:
            answers.append(True)
            response.success, response.message = True, action
            return response

        def is_answered() -> bool:
            answers.extend(self._typed())
            return bool(answers)

        if self._reads and sys.stdin.isatty():
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        service = self._node.create_service(Trigger, names.GO, go)
        how = f"{'Type go, or call' if self._reads else 'Call'} {names.call_command(names.GO)}"
        self._say(f"{action} Clear the cell and keep a hand on the emergency stop.\n{how}.")
        spin_until(self._node, is_answered, _PATIENCE)
        # Its answer must leave before the service does.
        spin_until(self._node, lambda: False, 0.1)
        self._node.destroy_service(service)
        if not (answers and all(answers)):
            raise NoGoError("The operator gave no go.")

    def _typed(self) -> list[bool]:
        if not self._reads or not select.select([sys.stdin], [], [], 0)[0]:
            return []
        # Byte by byte, so that no buffer hides the answer to the next question from select.
        line = b""
        while (byte := os.read(sys.stdin.fileno(), 1)) not in (b"", b"\n"):
            line += byte
        self._reads = bool(byte)
        return [line.strip().lower() == b"go"] if line or byte else []
