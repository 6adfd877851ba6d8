"""A launched cell in processes of its own, and a node to watch it from. Everything stays on shared memory."""

import itertools
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from launching import LAUNCH, declared_nodes
from patient_clock import RealClock

from caprig.robot.ros import names
from caprig.robot.ros.runtime import ros_node

ROOT, BIN = Path(__file__).parents[1], Path(sys.executable).parent
POLICY, SCENE = ROOT / "examples/policies/block_on_block.py", ROOT / "examples/scenes/block_on_block.yaml"
SIM, GATE, EXECUTOR = "caprig-sim-cell", "caprig-gate", "caprig-executor"
_PROFILE = str(ROOT / "tests/ros/shared_memory.xml")
_SEEDED = """
from caprig.cap.certify import attempt
from caprig.cap.cli.main import main
attempt.fresh_seed = lambda: 2**40
raise SystemExit(main())
"""
"""`caprig`, with the seeds of a certificate fixed, so that a test's outcome is too."""
_HURRIED = ROOT / "tests/ros/hurried_executor.py"
_DOMAINS = itertools.count(os.getpid())


def cell_file(name):
    return LAUNCH / "config" / f"{name}.yaml"


def certify(folder, cell, *options, policy=POLICY, scene=SCENE):
    words = [
        *(sys.executable, "-c", _SEEDED, "certify"),
        policy,
        "--scene",
        scene,
        "--cell",
        cell,
        "--out",
        folder / "certified",
        *options,
    ]
    done = subprocess.run(
        words, env=os.environ | {"CAPRIG_STATE_DIR": str(folder)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "certified"


class Launched(ExitStack):
    """sim.launch.xml. The executor waits for `start`, and `without` names other nodes that do."""

    def __init__(self, folder, without=(), clock=RealClock, **arguments):
        super().__init__()
        self.folder, self.clock, self.processes, self._services = folder, clock, {}, {}
        self.log, self._gos = folder / "gate.jsonl", 0
        self._nodes = declared_nodes("sim.launch.xml", **{"scene": SCENE, "log": self.log, **arguments})
        self._first = [name for name in self._nodes if name not in (EXECUTOR, *without)]
        self._isolation = {
            # Jazzy's Fast DDS reads only the first. Without it, the tests would leave shared memory.
            "FASTRTPS_DEFAULT_PROFILES_FILE": _PROFILE,
            "FASTDDS_DEFAULT_PROFILES_FILE": _PROFILE,
            "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
            "ROS_DOMAIN_ID": str(30 + next(_DOMAINS) % 60),
            "ROS_LOG_DIR": str(folder),
            "CAPRIG_STATE_DIR": str(folder),
        }

    def __enter__(self):
        os.environ.update(self._isolation)
        try:
            self.node = self.enter_context(ros_node("test_bench"))
            for name in self._first:
                self.start(name)
            for name, service in ((SIM, names.TRUTH), (GATE, names.STOP)):
                if name in self._first:
                    self.until(self._client(service).service_is_ready)
            if GATE in self._first:
                self._await_drivers()
        except BaseException:
            self.close()
            raise
        return self

    def start(self, name, *overrides):
        words, split = self._nodes[name].words, self._nodes[name].words.index("--ros-args")
        return self._spawn(name, [*words[:split], *overrides, *words[split:]], self._nodes[name].environment)

    def start_in_a_hurry(self):
        """The executor, for a test of what comes after its rehearsals."""
        declared = self._nodes[EXECUTOR]
        return self._spawn(EXECUTOR, [_HURRIED, *declared.words[1:]], declared.environment)

    def restart(self, name, *overrides):
        _end(self.processes[name])
        self.start(name, *overrides)
        self.until(lambda: self.output(name).count("posing") == 2)
        self.pause(4)

    def command(self, *words, typed=""):
        """Runs `caprig` to its end, and gives its exit code and all that it wrote."""
        return self.script("caprig", *words, typed=typed)

    def script(self, *words, typed=""):
        process = self._spawn("caprig", list(map(str, words)), {}, typed)
        self.until(lambda: process.poll() is not None, 240)
        return process.returncode, self.output("caprig")

    def output(self, name):
        return (self.folder / f"{name}.txt").read_text()

    def kill(self, *victims):
        for name in victims:
            self.processes[name].kill()
        for name in victims:
            self.processes[name].wait()

    def until(self, condition, timeout=60):
        deadline = self.clock.monotonic() + timeout
        while not (found := condition()):
            assert self.clock.monotonic() < deadline, "\n".join(
                f"{n}: {self.output(n)}" for n in self.processes
            )
            self.node.executor.spin_once(timeout_sec=0.02)
        return found

    def pause(self, seconds):
        end = self.clock.monotonic() + seconds
        self.until(lambda: self.clock.monotonic() > end, seconds + 1)

    def call(self, service, request=None, kind=None):
        client = self._client(service, kind)
        self.until(client.service_is_ready)
        answer = client.call_async(request or client.srv_type.Request())
        self.until(answer.done, 10)
        return answer.result()

    def truth(self):
        return json.loads(self.call(names.TRUTH).message)

    def set(self, **values):
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        request = SetParameters.Request(
            parameters=[Parameter(k, value=v).to_parameter_msg() for k, v in values.items()]
        )
        answer = self.call(f"/{names.SIM_CELL}/set_parameters", request, SetParameters)
        assert all(result.successful for result in answer.results)

    def give_go(self):
        """Returns False if the executor ends without asking."""
        if is_asking := self.is_asking():
            assert self.call(names.GO).success
            self._gos += 1
        return is_asking

    def is_asking(self):
        executor = self.processes[EXECUTOR]
        self.until(
            lambda: self.output(EXECUTOR).count(names.GO) > self._gos or executor.poll() is not None, 180
        )
        return executor.poll() is None

    def exit_code(self, name, timeout=180):
        self.until(lambda: self.processes[name].poll() is not None, timeout)
        return self.processes[name].returncode

    def entries(self, *events):
        lines = self.log.read_text().splitlines()
        return [entry for entry in map(json.loads, lines) if not events or entry["event"] in events]

    def _await_drivers(self):
        from caprig.robot.ros.gate_client import GateClient
        from caprig.robot.ros.status import READY

        gate = GateClient(self.node)
        self.until(lambda: gate.status.drivers == READY)

    def _client(self, service, kind=None):
        from std_srvs.srv import Trigger

        if service not in self._services:
            self._services[service] = self.node.create_client(kind or Trigger, service)
        return self._services[service]

    def _spawn(self, name, words, environment, typed=""):
        with (self.folder / f"{name}.txt").open("a" if name == SIM else "w") as output:
            self.processes[name] = process = subprocess.Popen(
                [*(self.clock.launcher or [sys.executable]), BIN / words[0], *words[1:]],
                env=os.environ | environment | self._isolation,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                text=True,
            )
        process.stdin.write(typed)
        process.stdin.close()
        self.callback(_end, process)
        return process


def _end(process):
    process.send_signal(signal.SIGINT)
    try:
        process.wait(30)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
