"""A stall of the computer excuses a failure, and nothing else does."""

import os
import signal
import time
from contextlib import closing

import pytest
from stalls import StalledError, Witness, blaming

pytestmark = pytest.mark.ros


def test_a_failure_without_a_stall_stays_a_failure():
    with pytest.raises(KeyError), blaming(list):
        raise KeyError


def test_a_failure_after_a_witnessed_pause_is_put_down_to_it():
    with closing(Witness()) as witness:
        os.kill(witness.pid, signal.SIGSTOP)
        time.sleep(0.3)
        os.kill(witness.pid, signal.SIGCONT)
        deadline = time.monotonic() + 30
        while not (pauses := witness.pauses()) and time.monotonic() < deadline:
            time.sleep(0.05)
    with pytest.raises(StalledError, match="and then: stale"), blaming(lambda: pauses):
        raise AssertionError("stale")
