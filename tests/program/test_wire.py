import random

import pytest

from caprig.cap.program.runtime.wire import WireError, pack, unpack


@pytest.mark.parametrize(
    "value",
    ["NaN", "-Infinity", "1e999", "9" * 30, "9" * 5000, '"\\ud800"', "[" * 200 + "]" * 200, "[" * 9999],
    ids=lambda value: value[:9],
)
def test_values_that_would_trip_the_host_are_refused(value):
    with pytest.raises(WireError):
        unpack(f'{{"x": {value}}}'.encode())


def test_damaged_messages_are_refused_or_plain():
    message = {"type": "call", "arguments": {"text": "é\n", "point": [0.5, -1e30, 3], "yaw": None}}
    data = pack(message)
    assert unpack(data) == message
    assert data.count(b"\n") == 1
    rng = random.Random(0)
    for _ in range(2000):
        at = rng.randrange(len(data))
        try:
            received = unpack(data[:at] + rng.randbytes(1) + data[at + rng.randrange(3) :])
        except WireError:
            continue
        assert unpack(pack(received)) == received
