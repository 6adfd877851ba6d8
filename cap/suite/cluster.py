"""A Ray cluster as a pool. Its nodes need the same caprig, and none of the user's files."""

import logging
import os
import pickle
import socket
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, redirect_stdout
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from caprig.cap.rehearsal.pool import Crash, Job, R
from caprig.cap.suite.identity import LIBRARIES
from caprig.cap.suite.parcel import pack, work_on
from caprig.robot.errors import InputError, ServiceError
from caprig.robot.extras import missing_extra

_RETRIES = 3
_CONNECT_SECONDS, _SILENT_SECONDS = 10, 900


class Cluster:
    """A job whose worker or node dies is played again elsewhere, so the results are those of a local run."""

    def __init__(self, address: str) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError as error:
            raise missing_extra("--ray", "ray") from error
        _require_listening(address)
        self._ray: Any = ray
        with ExitStack() as joined:
            # Ray prints its news of nodes on stdout, which --json needs for itself.
            joined.enter_context(redirect_stdout(sys.stderr))
            joined.callback(self._ray.shutdown)
            self._join(address)
            self._joined = joined.pop_all()

    def _join(self, address: str) -> None:
        ray = self._ray
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise ServiceError(f"Cannot join the Ray cluster at {address}: {error}") from error
        self._remote = self._ray.remote(num_cpus=1, max_retries=_RETRIES)(_on_a_node())
        self._versions = {name: version(name) for name in LIBRARIES}
        self._check_nodes()

    def run(self, work: Callable[[Job], R], jobs: Iterable[Job]) -> Generator[tuple[Job, R | Crash]]:
        ray, waiting, packed, parcel = self._ray, iter(jobs), None, None
        running: dict[Any, Job] = {}
        try:
            while True:
                room = 2 * max(int(ray.cluster_resources().get("CPU", 0)), 1)
                while len(running) < room and (job := next(waiting, None)):
                    if job.setup is not packed:
                        packed, parcel = job.setup, ray.put(pickle.dumps(pack(job.setup)))
                    call = pickle.dumps((work_on, work, job))
                    running[self._remote.remote(self._versions, call, parcel)] = job
                if not running:
                    return
                ready, _ = ray.wait(list(running), timeout=_SILENT_SECONDS)
                if not ready:
                    raise ServiceError(f"The Ray cluster has ended no episode in {_SILENT_SECONDS} s.")
                yield running.pop(ready[0]), self._answer(ready[0])
        except ray.exceptions.RayError as error:
            raise ServiceError(f"The Ray cluster failed: {error}") from error
        finally:
            for reference in running if ray.is_initialized() else ():
                ray.cancel(reference)

    def close(self) -> None:
        self._joined.close()

    def _check_nodes(self) -> None:
        """Before any work. Each job checks again, for nodes that join later."""
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as OnNode

        nodes = [
            node["NodeID"] for node in self._ray.nodes() if node["Alive"] and node["Resources"].get("CPU")
        ]
        probes = [
            self._remote.options(num_cpus=0, scheduling_strategy=OnNode(node, soft=False)).remote(
                self._versions
            )
            for node in nodes
        ]
        for probe in (
            self._ray.wait(probes, num_returns=len(probes), timeout=_SILENT_SECONDS)[0] if probes else ()
        ):
            self._answer(probe)

    def _answer(self, reference: Any) -> Any:
        try:
            answer = self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            return Crash(f"Ray could not run this episode ({type(error).__name__}).")
        if isinstance(answer, str):
            raise InputError(f"{answer} Results would differ: install the same versions on every node.")
        if isinstance(result := pickle.loads(answer), Exception):
            raise result
        return result


def _on_a_node() -> Callable[..., str | bytes]:
    """Ray sends a nested function whole, so this one runs on a node with another caprig, or with none."""

    def run(versions: dict[str, str], call: bytes | None = None, parcel: bytes = b"") -> str | bytes:
        from importlib import metadata

        for name, wanted in versions.items():
            found = next((package.version for package in metadata.distributions(name=name)), None)
            if found != wanted:
                has = f"{name} {found}" if found else f"no {name}"
                return f"The Ray node {socket.gethostname()} has {has}, and this machine has {name} {wanted}."
        if call is None:
            return pickle.dumps(None)
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
        function, *arguments = pickle.loads(call)
        return pickle.dumps(function(*arguments, pickle.loads(parcel)))

    return run


def _require_listening(address: str) -> None:
    """Ray itself tries for minutes, and takes `local` as an order to start a cluster."""
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port) or "/" in address:
        raise InputError(f"--ray takes the head node's HOST:PORT, or auto, not {address!r}.")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise ServiceError(f"No Ray cluster answers at {address}: {error}.") from error
