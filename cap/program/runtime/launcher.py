"""The host's side of the fork server: starts it when first needed, and starts and ends its children."""

import atexit
import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from caprig.cap.program.runtime.wire import pack, unpack
from caprig.robot.errors import InputError
from caprig.skills.api.channel import Json

_REPLY_SECONDS = 120.0
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


@dataclass(frozen=True)
class Exit:
    code: int
    """Negative for a signal."""
    cpu_seconds: float


class ForkServer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._control, theirs = socket.socketpair()
        self._control.settimeout(_REPLY_SECONDS)
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-c",
                    "from caprig.cap.program.runtime.fork_server import main; main()",
                ],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=_ENVIRONMENT | _search_paths(),
                # Ctrl-C is for the host. The server ends when its socket closes, however the host ended.
                start_new_session=True,
            )
        self.missing_layers: tuple[str, ...] = tuple(self._exchange(None)["missing_layers"])
        _warn_once(self.missing_layers)

    def is_running(self) -> bool:
        return self._process.poll() is None

    def start_child(self, child_end: socket.socket) -> int:
        return int(self._exchange({}, [child_end.fileno()])["pid"])

    def end_child(self, pid: int) -> Exit | None:
        """Kill the child if it still runs. None if the server has gone, and the child with it."""
        try:
            reply = self._exchange({"end": pid})
        except OSError:
            return None
        return Exit(reply["exit_code"], reply["cpu_seconds"])

    def close(self) -> None:
        self._control.close()
        try:
            self._process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def disown(self) -> None:
        """In a fork of the host: let go of a server that belongs to the parent."""
        self._control.close()
        self._process.returncode = 0

    def _exchange(self, request: dict[str, Json] | None, fds: Sequence[int] = ()) -> dict[str, Json]:
        with self._lock:
            reply = b""
            try:
                if request is not None:
                    socket.send_fds(self._control, [pack(request)], fds)
                while not reply.endswith(b"\n"):
                    if not (chunk := self._control.recv(4096)):
                        raise ConnectionError("its process ended")
                    reply += chunk
            finally:
                # After an interruption, a late reply would be taken for the answer to the next request.
                if not reply.endswith(b"\n"):
                    self.close()
        return unpack(reply)


_server: ForkServer | None = None
_server_lock = threading.Lock()


def start_child(child_end: socket.socket) -> tuple[ForkServer, int]:
    """A new child that talks on `child_end`: its server and its process id."""
    try:
        server = _running_server()
        with suppress(ConnectionError):  # It was dying just now, and the next one takes its place.
            return server, server.start_child(child_end)
        server = _running_server()
        return server, server.start_child(child_end)
    except OSError as error:
        raise InputError(f"Cannot start the sandbox for programs: {error}.") from error


def missing_layers() -> tuple[str, ...]:
    """Which of "Landlock" and "seccomp" this system does not offer."""
    return _running_server().missing_layers


def _running_server() -> ForkServer:
    global _server
    with _server_lock:
        if _server is not None and not _server.is_running():
            _server.close()
            _server = None
        _server = _server or ForkServer()
        return _server


def shut_down() -> None:
    """End this process's fork server and any program under it. The next program starts a new one."""
    global _server
    with _server_lock:
        if _server is not None:
            _server.close()
        _server = None


def _disown_after_fork() -> None:
    global _server, _server_lock
    if _server is not None:
        _server.disown()
    _server, _server_lock = None, threading.Lock()


def _search_paths() -> dict[str, str]:
    """All that the server takes from the host's environment: where to find the same libraries."""
    paths = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ}
    return paths | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}


@cache
def _warn_once(missing_layers: tuple[str, ...]) -> None:
    if missing_layers:
        logging.getLogger(__name__).warning(
            "This system offers no %s, so programs are less confined. Run only files that you trust.",
            " and no ".join(missing_layers),
        )


atexit.register(shut_down)
os.register_at_fork(after_in_child=_disown_after_fork)
