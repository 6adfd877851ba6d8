"""Starting and ending rclpy, and saying what to install where there is none."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from caprig.robot.errors import InputError

_PACKAGES = ("rclpy", "control_msgs", "diagnostic_msgs", "sensor_msgs", "std_srvs", "trajectory_msgs")


def require_ros() -> None:
    for package in _PACKAGES:
        try:
            import_module(package)
        except ImportError as error:
            raise InputError(_advice(package, error)) from error


@contextmanager
def ros_node(name: str, ros_arguments: Sequence[str] = ()) -> Iterator[Any]:
    """A node with its own `executor`. Signals stay with Python, so that a stop can still be sent."""
    require_ros()
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    context = rclpy.Context()
    try:
        rclpy.init(args=list(ros_arguments), context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node(name, context=context)
    except RuntimeError as error:
        raise InputError(f"ROS 2 did not start: {error}") from error
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node
    finally:
        executor.shutdown(timeout_sec=1.0)
        node.destroy_node()
        context.try_shutdown()


def _advice(package: str, error: ImportError) -> str:
    distribution = os.environ.get("ROS_DISTRO")
    if distribution is None:
        return (
            "This command needs ROS 2 Jazzy or newer. Install it and control_msgs (`sudo apt install "
            "ros-jazzy-ros-base ros-jazzy-control-msgs`), then `source /opt/ros/jazzy/setup.bash`. "
            "docs/hardware.md has the steps."
        )
    if package == "rclpy":
        version = "{}.{}".format(*sys.version_info)
        return (
            f"ROS 2 {distribution} is sourced, but this Python {version} cannot import rclpy ({error}). "
            "Install caprig in `/usr/bin/python3 -m venv --system-site-packages`, as docs/hardware.md shows."
        )
    return f"{package} is missing: `sudo apt install ros-{distribution}-{package.replace('_', '-')}`."
