"""The tests' clock leaves out waits for a core, and nothing else."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from patient_clock import kept_in

pytestmark = pytest.mark.ros


@pytest.fixture
def clock(tmp_path):
    with kept_in(tmp_path / "clock") as kept:
        yield kept


def watch(clock, seconds):
    readings, end = [clock.time()], time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(0.002)
        readings.append(clock.time())
    assert readings == sorted(readings)
    return readings[-1] - readings[0]


def test_it_stands_still_in_a_stall_and_does_not_catch_up(clock):
    clock.keeper.send_signal(signal.SIGSTOP)
    try:
        assert watch(clock, 1.0) < 0.05
        before = clock.time()
    finally:
        clock.keeper.send_signal(signal.SIGCONT)
    resumed = time.monotonic()
    while (gained := clock.time() - before) < 0.1:
        time.sleep(0.002)
    assert gained < time.monotonic() - resumed + 0.5


def computed_in(clock, children):
    """The clock's seconds for each second of CPU time that the first of these gets, all on one core."""
    script = "import time\nprint(flush=True)\ninput()\nend = time.process_time() + 1\n"
    script += "while time.process_time() < end: pass\nprint(flush=True)\nwhile True: pass"
    with ExitStack() as stack:
        started = []
        for _ in range(children):
            started.append(
                child := subprocess.Popen([sys.executable, "-S", "-c", script], stdin=-1, stdout=-1)
            )
            stack.enter_context(child)
            stack.callback(child.kill)
            os.sched_setaffinity(child.pid, {min(os.sched_getaffinity(0))})
            child.stdout.readline()
        time.sleep(0.3)
        before = clock.time()
        for child in started:
            child.stdin.write(b"\n")
            child.stdin.flush()
        started[0].stdout.readline()
        return clock.time() - before


def test_computing_counts_and_waiting_for_a_core_does_not(clock):
    assert computed_in(clock, 1) > 0.4
    assert computed_in(clock, 4) < 2


def test_a_node_reads_the_same_clock(clock, tmp_path):
    (script := tmp_path / "node.py").write_text(
        "import time\nfrom rclpy.clock import ROSClock\n"
        "print(ROSClock().now().nanoseconds / 1e9, time.monotonic())"
    )
    clock.keeper.stdin.close()
    clock.keeper.wait()
    time.sleep(0.05)
    read = subprocess.run([*clock.launcher, script], capture_output=True, check=True).stdout.split()
    assert list(map(float, read)) == pytest.approx([clock.time(), clock.monotonic()], abs=1e-5, rel=0)
