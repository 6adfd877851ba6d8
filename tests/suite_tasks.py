"""Small tasks on disk, for the suite's tests."""

from pathlib import Path

import yaml
from staging import ON, PUT, block

BLOCKS = [block("red"), block("blue")]
HALF_THE_TIME = f"import random\nif random.random() < 0.5:\n    refuse('not today')\n{PUT}\n"


def write_task(stem, program=PUT, **keys):
    scene = Path(f"{stem}.yaml")
    scene.parent.mkdir(parents=True, exist_ok=True)
    scene.write_text(yaml.safe_dump({"goal": ON, "objects": BLOCKS, **keys}))
    if program is not None:
        scene.with_suffix(".py").write_text(program)


class InProcess:
    """A pool that saves the tests the start of a worker."""

    def __init__(self, count=1):
        pass

    def run(self, work, jobs):
        yield from ((job, work(job)) for job in jobs)

    def close(self):
        pass
