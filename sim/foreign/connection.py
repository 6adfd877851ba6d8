"""The child process in which a foreign simulator runs."""

import json
import os
import shutil
import subprocess
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from caprig.robot.errors import InputError

KINDS = {"libero": "LIBERO", "robosuite": "robosuite"}
_SETTINGS = {"MUJOCO_GL": "osmesa", "LP_NUM_THREADS": "0", "OMP_NUM_THREADS": "1"}
_LAST_WORDS = 400


class Connection:
    def __init__(self, kind: str) -> None:
        self._name, self._variable = KINDS[kind], f"CAPRIG_{kind.upper()}_PYTHON"
        given = os.environ.get(self._variable, "").strip()
        python = shutil.which(Path(given).expanduser()) if given else None
        if python is None:
            raise InputError(
                (f"{self._variable} is {given!r:.200}, which is no program. " if given else "")
                + f"{self._name} runs in its own interpreter. Set {self._variable} to the Python of your "
                f"install. In a checkout of caprig, `make {kind}` builds one at .tools/{kind}/bin/python."
            )
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the child
        command = [python, "-I", str(Path(__file__).with_name("server.py")), kind]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self._child = subprocess.Popen(command, env=_SETTINGS | os.environ, **pipes)
        self.close = weakref.finalize(self, _end, self._child, self._log)
        self.loaded: tuple[str, Any] | None = None
        """The task that it has open, and what it said of it."""

    @property
    def is_open(self) -> bool:
        return self._child.poll() is None

    def ask(self, *request: object) -> Any:
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError):
            self._child.stdin.write(json.dumps(request).encode() + b"\n")
            self._child.stdin.flush()
        if not (line := self._child.stdout.readline()):
            raise InputError(
                f"{self._name} ended with status {self._child.wait()}: {self._last_words()} Check that "
                f"{self._variable} names a Python that has it, and that OSMesa is installed (libosmesa6)."
            )
        answer = json.loads(line)
        if isinstance(answer, dict) and "refusal" in answer:
            raise InputError(answer["refusal"])
        return answer

    def read(self, count: int) -> bytes:
        """What follows an answer."""
        assert self._child.stdout
        return bytes(self._child.stdout.read(count))

    def _last_words(self) -> str:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines() or ["it said nothing"]
        return f"{lines[-1].rstrip('.'):.{_LAST_WORDS}}."


def _end(child: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    child.kill()
    with suppress(BrokenPipeError), child, log:
        pass


_connections: dict[str, Connection] = {}


def connection_to(kind: str) -> Connection:
    """One for each kind and process, since starting one takes seconds."""
    if kind not in _connections or not _connections[kind].is_open:
        _connections[kind] = Connection(kind)
    return _connections[kind]
