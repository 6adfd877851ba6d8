"""The fork server's life: it restarts, works in workers and leaves nothing behind."""

import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from caprig.cap.program.runtime import launcher
from caprig.cap.program.runtime.sandbox import run_program, shut_down

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

BUSY_HOST = """
from caprig.cap.program.runtime.sandbox import Limits, run_program
source = "import itertools; home(); sum(itertools.repeat(0))"
run_program(source, lambda call: print("running", flush=True), seed=0, limits=Limits(cpu_seconds=100))
"""

WORKERS = """
import multiprocessing
from caprig.cap.program.runtime.sandbox import run_program

def work(n):
    return run_program(f"print({n} * 2)", print, seed=n).output.strip()

if __name__ == "__main__":
    work(0)
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(*pool.map(work, range(3)), work(5))
"""


def children_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
        if parent == pid:
            found.append(int(stat.parent.name))
    return found


@contextmanager
def expect_the_end_of(*pids):
    handles = [os.pidfd_open(pid) for pid in pids]
    yield
    for handle in handles:
        assert select.select([handle], [], [], 30)[0], "a process was left behind"
        os.close(handle)


def server_pid():
    return launcher._server._process.pid


def test_no_child_outlives_its_program_and_no_server_its_shut_down(table):
    run_program("home()", table, seed=0)
    run_program("while True: print('x' * 9999)", table, seed=0)
    assert children_of(server_pid()) == []
    with expect_the_end_of(server_pid()):
        shut_down()


def test_a_dead_server_is_replaced(table):
    run_program("home()", table, seed=0)
    with expect_the_end_of(server_pid()):
        os.kill(server_pid(), signal.SIGKILL)
    assert run_program("home()", table, seed=0).failure is None


def test_a_server_that_dies_takes_its_program_along():
    def handler(call):
        with expect_the_end_of(server_pid(), *children_of(server_pid())):
            os.kill(server_pid(), signal.SIGKILL)

    assert run_program("home()", handler, seed=0).failure.kind == "error"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_the_host(ending):
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){BUSY_HOST}"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as host:
        assert host.stdout.readline() == b"running\n"
        (server,) = children_of(host.pid)
        (child,) = children_of(server)
        with expect_the_end_of(server, child):
            host.send_signal(ending)


def test_workers_get_servers_of_their_own(tmp_path):
    (tmp_path / "workers.py").write_text(WORKERS)
    result = subprocess.run([sys.executable, tmp_path / "workers.py"], capture_output=True, timeout=120)
    assert result.stdout == b"0 2 4 10\n" * 2, result.stderr
