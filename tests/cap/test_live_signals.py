import signal
from argparse import Namespace
from contextlib import nullcontext

import pytest

from caprig.cap.cli.interruption import Interruption
from caprig.cap.cli.live import options as live_options

SIGNALS = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
    signal.SIGHUP: signal.SIG_DFL,
}


@pytest.fixture(autouse=True)
def usual_handlers():
    before = {number: signal.signal(number, handler) for number, handler in SIGNALS.items()}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", SIGNALS)
def test_a_live_command_exits_with_the_code_of_its_signal(monkeypatch, number):
    monkeypatch.setattr(live_options, "ros_node", lambda *_: nullcontext())
    with Interruption() as interruption, live_options.node_for("test", Namespace()):
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(number)
        assert interruption.exit_code == 128 + number
        assert signal.getsignal(signal.SIGINT) == signal.SIG_IGN
