"""`caprig repair`, which is `solve` with a first attempt."""

from caprig.cap.cli.solve import run as run
