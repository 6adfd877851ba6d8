"""A clean process that forks one child for each program, and ends when its host does.

Its standard input is a socket to the host. A request with a file descriptor starts a child on that
descriptor and is answered with the child's id. A request with an id kills that child and is answered with
its exit code and CPU time.
"""

import gc
import os
import signal
import socket
import warnings
from contextlib import suppress
from typing import NoReturn

import numpy as np

from caprig.cap.program.runtime.child import Child
from caprig.cap.program.runtime.confinement import Confinement
from caprig.cap.program.runtime.namespace import Namespace
from caprig.cap.program.runtime.wire import pack, unpack


def serve() -> None:
    os.environ.clear()
    control = socket.socket(fileno=0)
    null = os.open(os.devnull, os.O_RDWR)
    namespace = Namespace()
    # BLAS maps its work space on first use; it should not count against a program's memory.
    np.linalg.inv(np.eye(3) @ np.eye(3))
    warnings.simplefilter("ignore")
    confinement = Confinement()
    gc.freeze()  # Or a child's collector would touch, and so copy, every page.
    children: set[int] = set()
    try:
        control.sendall(pack({"missing_layers": confinement.missing_layers}))
        while True:
            request, fds, _, _ = socket.recv_fds(control, 256, 1)
            if not request:
                return
            if fds:
                if (pid := os.fork()) == 0:
                    _become_child(fds[0], null, namespace, confinement)
                children.add(pid)
                os.close(fds[0])
                control.sendall(pack({"pid": pid}))
            else:
                pid = unpack(request)["end"]
                children.remove(pid)
                control.sendall(pack(_end(pid)))
    finally:
        for pid in children:
            _end(pid)


def _become_child(fd: int, null: int, namespace: Namespace, confinement: Confinement) -> NoReturn:
    try:
        # Keep nothing of the server's: not its socket, nor the host's terminal.
        os.dup2(fd, 0)
        os.dup2(null, 1)
        os.dup2(null, 2)
        os.closerange(3, max(fd, null) + 16)
        Child(0).run(namespace, confinement)
    finally:
        os._exit(1)


def _end(pid: int) -> dict[str, float]:
    with suppress(ProcessLookupError):  # macOS says this of a child that has exited.
        os.kill(pid, signal.SIGKILL)
    _, status, usage = os.wait4(pid, 0)
    return {"exit_code": os.waitstatus_to_exitcode(status), "cpu_seconds": usage.ru_utime + usage.ru_stime}


def main() -> None:
    with suppress(ConnectionError):
        serve()
    os._exit(0)  # There is nothing to flush, and the host may be waiting.
