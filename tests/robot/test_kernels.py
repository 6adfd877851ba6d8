import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from caprig.monitors.perception.fitting.scoring import pose_of
print(pose_of(np.full(16, 0.5))[0, 3])
"""


def test_of_several_processes_one_compiles_and_says_so(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "CAPRIG_QUIET_KERNELS": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", SCRIPT], env=environment, **pipes) for _ in range(3)]
    results = [worker.communicate() for worker in workers]
    assert [out for out, _ in results] == ["0.5\n"] * 3
    assert sum("compiling" in err for _, err in results) == 1
