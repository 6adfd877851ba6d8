"""`caprig-executor` with one rehearsal and no animation of it."""

from caprig.cap.cli.nodes import executor
from caprig.cap.deploy import preview
from caprig.cap.rehearsal import animation

preview.REHEARSALS = 1
animation.animate = lambda *_: b""
raise SystemExit(executor())
