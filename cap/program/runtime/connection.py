"""The host's end of the socket to one program's process."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Self

from caprig.cap.program.failure import Stop
from caprig.cap.program.runtime.launcher import start_child
from caprig.cap.program.runtime.limits import Limits
from caprig.cap.program.runtime.wire import MAX_MESSAGE_BYTES, WireError, unpack
from caprig.skills.api.channel import Json


class ChildConnection:
    """Starts a child, and kills it on leaving the `with` block.

    Sending and receiving raise Stop when the child has ended or has used up the wall-clock limit.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._seconds_left = limits.wall_seconds
        self._received = b""
        self._ended = False

    def __enter__(self) -> Self:
        self._socket, child_end = socket.socketpair()
        with child_end:
            self._server, self._pid = start_child(child_end)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._socket:
            if not self._ended:
                self._server.end_child(self._pid)

    def send(self, data: bytes) -> None:
        with self._on_the_clock():
            self._socket.sendall(data)

    def receive(self) -> dict[str, Json]:
        while b"\n" not in self._received and len(self._received) <= MAX_MESSAGE_BYTES:
            with self._on_the_clock():
                chunk = self._socket.recv(65_536)
            if not chunk:
                raise self._sudden_end()
            self._received += chunk
        data, _, self._received = self._received.partition(b"\n")
        if len(data) > MAX_MESSAGE_BYTES:
            raise WireError(f"a message may take {MAX_MESSAGE_BYTES} bytes at most")
        return unpack(data)

    @contextmanager
    def _on_the_clock(self) -> Iterator[None]:
        start = time.monotonic()
        try:
            if self._seconds_left <= 0:
                raise TimeoutError
            self._socket.settimeout(self._seconds_left)
            yield
        except TimeoutError:
            raise Stop("limit", f"The program took more than {self._limits.wall_seconds:g} s.") from None
        except ConnectionError:
            raise self._sudden_end() from None
        self._seconds_left -= time.monotonic() - start

    def _sudden_end(self) -> Stop:
        self._ended = True
        ending = self._server.end_child(self._pid)
        if ending is None:
            return Stop("error", "The sandbox's server ended while the program ran.")
        # The kernel counts CPU time for its limit a little differently from how it reports it.
        if ending.cpu_seconds >= 0.9 * self._limits.cpu_seconds:
            return Stop("limit", self._limits.out_of_cpu_time())
        return Stop("exception", f"The program crashed its interpreter (exit code {ending.code}).")
