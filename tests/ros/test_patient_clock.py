"""The tests' clock waits for a busy computer, and for nothing else."""

import signal
import subprocess
import sys
import time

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


def test_it_crawls_while_a_child_computes(clock):
    words = [sys.executable, "-S", "-c", "print(flush=True)\nwhile True: pass"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            assert 0 < watch(clock, 2.0) < 0.5
        finally:
            child.kill()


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
