"""Runs caprig on two real Ray nodes and prints what came of it. test_ray.py starts this in namespaces."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

BIN, ADDRESS = Path(sys.executable).parent, "127.0.0.1:6390"
SUITE = ["suite", "lab", "--arm", "lab/arm.yaml", "--seeds", "8", "--first-seed", "5000"]
RUN = ["run", "lab/mesh.py", "--scene", "lab/mesh.yaml", "--seeds", "2"]


def start_node(name, *options, **environment):
    Path(name).mkdir()
    command = [BIN / "ray", "start", "--block", "--num-cpus=1", "--node-ip-address=127.0.0.1", *options]
    command += ["--object-store-memory=100000000", "--disable-usage-stats"]
    environment = os.environ | environment | {"TMPDIR": str(Path(name).absolute()), "PYTHONUNBUFFERED": "1"}
    with (log := Path(f"{name}.log")).open("w") as file:
        node = subprocess.Popen(command, env=environment, stdout=file, stderr=file, start_new_session=True)
    wait_for(lambda: "Ray runtime started" in log.read_text(), node)
    return node


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, f"{process.args} ended early"
        time.sleep(0.05)


def caprig(*arguments, **environment):
    """Only this process sees what is in lab/, so the nodes must be sent the files."""
    private = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs none lab && cp -r files/. lab && exec "$@"',
        "-",
    ]
    return subprocess.Popen(
        [*private, BIN / "caprig", *arguments, "--json"],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    )


def ended(process):
    return {"out": process.communicate()[0], "code": process.returncode}


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Ray must not reach a network"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Ray's sockets need a short path, and this one goes with the namespace.
    subprocess.run(["mount", "-t", "tmpfs", "none", "/mnt"], check=True)
    Path("lab").mkdir()
    seen = {"local suite": ended(caprig(*SUITE)), "local run": ended(caprig(*RUN, "--out", "local"))}
    seen["no cluster"] = ended(caprig(*SUITE, "--ray", ADDRESS))
    seen["no address"] = ended(caprig(*SUITE, "--ray", "local"))
    start_node("head", "--head", "--port=6390", "--include-dashboard=false", "--temp-dir=/mnt/ray")
    seen["wrong token"] = ended(caprig(*SUITE, "--ray", ADDRESS, RAY_AUTH_TOKEN="0" * 64))
    second = start_node("second", f"--address={ADDRESS}")
    suite, progress = caprig(*SUITE, "--ray", ADDRESS), Path("runs/suite/progress.jsonl")
    wait_for(lambda: progress.exists() and progress.read_text().count("\n") >= 3, suite)
    wait_for(lambda: any(Path("second").glob("caprig-parcels-*")), suite)
    os.killpg(second.pid, signal.SIGKILL)
    seen["done at the kill"] = progress.read_text().count("\n")
    seen["ray suite"] = ended(suite)
    seen["ray run"] = ended(caprig(*RUN, "--ray", ADDRESS, "--out", "remote"))
    (metadata := Path("other/caprig-0.0.1.dist-info/METADATA")).parent.mkdir(parents=True)
    metadata.write_text("Metadata-Version: 2.1\nName: caprig\nVersion: 0.0.1\n")
    start_node("third", f"--address={ADDRESS}", PYTHONPATH=str(Path("other").absolute()))
    seen["other version"] = ended(caprig(*SUITE, "--ray", ADDRESS))
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
