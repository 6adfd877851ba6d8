"""The inside of a program's process: runs the source and passes its skill calls to the host."""

import io
import mmap
import os
import signal
import sys
import traceback
from types import FrameType
from typing import Any, NoReturn

from caprig.cap.program.runtime.confinement import Confinement
from caprig.cap.program.runtime.limits import Limits
from caprig.cap.program.runtime.loader import skill_position, stem_of
from caprig.cap.program.runtime.namespace import Namespace
from caprig.cap.program.runtime.variables import variables_in
from caprig.cap.program.runtime.wire import WireError, pack, unpack
from caprig.skills import Condition
from caprig.skills.api.channel import Json, NotFoundError, ask, connect
from caprig.skills.api.values import encode

FILENAME = "<program>"
_MAX_MESSAGE_CHARACTERS = 2_000
_MOST_FRAMES = 20

Stack = list[tuple[FrameType, int]]
"""Frames with their current lines, innermost first."""


class Child:
    def __init__(self, socket_fd: int) -> None:
        self._fd = socket_fd
        self._sending = False
        self._loading: list[str] = []
        self._job = self._receive()
        self._limits = Limits(**self._job["limits"])
        self._steps_left = self._limits.steps
        self._reached: set[int] = set()
        self._untold: list[int] = []
        """Lines reached since the last message. The host may kill this process at any call."""
        # Given back when memory runs out, so that there is room to say so.
        self._reserve = mmap.mmap(-1, 4 * 2**20)

    def run(self, namespace: Namespace, confinement: Confinement) -> NoReturn:
        is_goal = self._job["goal"]
        namespace.add_library(self._job["modules"], self._job["exports"])
        self._loading = namespace.loader.loading
        scope = namespace.start(self._job["seed"], goal=is_goal)
        scope.update(self._job["constants"])
        connect(self._call)
        sys.stdout = sys.stderr = _Output(self)
        signal.signal(signal.SIGPROF, self._out_of_time)
        signal.setitimer(signal.ITIMER_PROF, self._limits.cpu_seconds, 0.01)
        confinement.apply(self._limits)
        try:
            code = compile(self._job["source"], FILENAME, "eval" if is_goal else "exec", dont_inherit=True)
            sys.settrace(self._enter_frame)
            value = eval(code, scope)
            conditions = _bind_goal(value) if is_goal else []
        except BaseException as error:  # noqa: BLE001 - whatever a program raises is its outcome
            sys.settrace(None)
            if not (isinstance(error, SystemExit) and error.code in (None, 0) and not is_goal):
                self._fail_with(error)
            conditions = []
        self._end({"type": "done", "conditions": conditions, "variables": variables_in([scope])})

    def send(self, message: dict[str, Json]) -> None:
        data = pack({**message, "reached": self._untold})
        self._untold = []
        self._sending = True
        while data:
            data = data[os.write(self._fd, data) :]
        self._sending = False

    def _receive(self) -> dict[str, Json]:
        data = b""
        while not data.endswith(b"\n"):
            if not (chunk := os.read(self._fd, 16_384)):
                os._exit(1)
            data += chunk
        return unpack(data)

    def _call(self, name: str, arguments: dict[str, Json]) -> Json:
        if self._loading:
            raise ValueError(
                f"{name}() cannot run while a skill's file is imported: it may only define things"
            )
        tracer = sys.gettrace()
        sys.settrace(None)  # Tracing would triple the cost of a call.
        try:
            self.send({"type": "call", "name": name, "arguments": arguments, **_position(_stack())})
            reply = self._receive()
        except WireError as error:
            raise ValueError(f"{name}(): {error}") from None
        finally:
            sys.settrace(tracer)
        if "error" in reply:
            raise (NotFoundError if reply["not_found"] else ValueError)(reply["error"])
        return reply["result"]

    def _enter_frame(self, frame: FrameType, event: str, argument: object) -> Any:
        filename = frame.f_code.co_filename
        return self._count_step if filename == FILENAME or stem_of(filename) else None

    def _count_step(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            if frame.f_lineno not in self._reached and frame.f_code.co_filename == FILENAME:
                self._reached.add(frame.f_lineno)
                self._untold.append(frame.f_lineno)
            self._steps_left -= 1
            if self._steps_left < 0:
                message = f"The program ran more than {self._limits.steps} lines. Does a loop never end?"
                self._fail("limit", message, _stack())
        return self._count_step

    def _out_of_time(self, signal_number: int, frame: FrameType | None) -> None:
        if not self._sending:  # Never cut a message in two: the timer fires again.
            self._fail("limit", self._limits.out_of_cpu_time(), _stack())

    def _fail_with(self, error: BaseException) -> NoReturn:
        self._reserve.close()
        stack = list(traceback.walk_tb(error.__traceback__))[::-1]
        if isinstance(error, MemoryError):
            megabytes = self._limits.memory_bytes // 2**20
            self._fail("limit", f"The program needed more than {megabytes} MB of memory.", stack)
        if isinstance(error, SyntaxError) and error.filename == FILENAME:
            message = f"{type(error).__name__}: {error.msg}"
            self._end({"type": "failed", "kind": "exception", "message": message, "line": error.lineno})
        # Unlike str(), this copes with an exception whose own __str__ fails.
        text = traceback.format_exception_only(type(error), error)[0].strip().partition(": ")[2]
        name = "" if isinstance(error, NotFoundError) else type(error).__name__
        self._fail("exception", ": ".join(filter(None, (name, text))), stack)

    def _fail(self, kind: str, message: str, stack: Stack) -> NoReturn:
        self._end(
            {"type": "failed", "kind": kind, "message": message[:_MAX_MESSAGE_CHARACTERS], **_position(stack)}
        )

    def _end(self, message: dict[str, Json]) -> NoReturn:
        self.send(message)
        os._exit(0)


class _Output(io.TextIOBase):
    """Sends what is printed at once, so that it survives a kill. The host enforces the limit."""

    def __init__(self, child: Child) -> None:
        self._child = child

    def write(self, text: str) -> int:
        line = next((line for frame, line in _stack() if frame.f_code.co_filename == FILENAME), None)
        for start in range(0, len(text), 16_384):
            self._child.send({"type": "output", "text": text[start : start + 16_384], "line": line})
        return len(text)


def _bind_goal(value: Any) -> list[Json]:
    conditions = list(value) if isinstance(value, list | tuple) else [value]
    if not conditions:
        raise ValueError("the goal is an empty list, so it asks for nothing in this scene")
    for condition in conditions:
        if not isinstance(condition, Condition):
            raise TypeError(
                f"a goal is a condition, such as is_at(obj, place), or a list of them, not {value!r}"
            )
    ask("bound")
    return [encode(condition) for condition in conditions]


def _stack() -> Stack:
    return list(traceback.walk_stack(sys._getframe()))


def _position(stack: Stack) -> dict[str, Json]:
    own = [(frame, line) for frame, line in stack if frame.f_code.co_filename == FILENAME]
    return {
        "line": own[0][1] if own else None,
        "lines": [line for _, line in own[:_MOST_FRAMES]],
        "within": skill_position(stack),
        "variables": variables_in(frame.f_locals for frame, _ in own),
    }
