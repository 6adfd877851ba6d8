"""What one program may use up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The counts end a runaway program at the same point on any machine; the two clocks back them up.

    Time that the handler spends on a call counts towards neither clock.
    """

    steps: int = 2_000_000
    """Lines of the program executed."""
    calls: int = 5_000
    """Skill calls, including each read of an object's pose or size."""
    output_characters: int = 64_000
    memory_bytes: int = 256 * 2**20
    """Address space on top of the interpreter's own."""
    cpu_seconds: float = 5.0
    wall_seconds: float = 60.0

    def out_of_cpu_time(self) -> str:
        return f"The program computed for more than {self.cpu_seconds:g} s. Does a loop never end?"
