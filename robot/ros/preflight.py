"""The conditions without which the controller's command would jump, or the monitors would go blind."""

import math
from collections import deque
from collections.abc import Iterator

from caprig.robot.ros.drivers import Drivers
from caprig.robot.safety.rules import Refusal

BLENDING = "allow_trajectory_replacement"
MOST_SKEW = 0.005
_FULL_SLIDER = 99.95
_CLOCK_WINDOW, _FEWEST_STAMPS = 2.0, 10
_STATE_SILENCE = 0.3
_DISCOVERY = 3.0
"""DDS finds a driver's topics and services one by one, so for this long a missing one may yet appear."""
_LONGEST_GAP, _FRAMES_KEPT, _FEWEST_FRAMES = 0.25, 45, 8
"""The heartbeat stops for want of frames soon after such a gap."""


def against_slider(percent: float) -> Refusal | None:
    """The controller counts a goal's delivery time unscaled, so under a slider each goal would be a step."""
    if _FULL_SLIDER <= percent <= 200 - _FULL_SLIDER:
        return None
    hint = (
        "Set the pendant's speed slider to 100% and see that the robot's program is playing. "
        "The gate slows the arm itself: lower the cell's max_tool_speed to go slower."
    )
    return Refusal("speed slider", "the speed scaling", percent, 100.0, "%", hint)


class Preflight:
    """Told of what arrives, it says why the gate may not arm. What the drivers do not offer is not held
    against them, once it has had time to appear."""

    def __init__(self, drivers: Drivers) -> None:
        self._drivers = drivers
        self._ages: deque[tuple[float, float]] = deque()
        self._state_at = self._frame_at = -math.inf
        self._frame_stamp: float | None = None
        self._gaps: deque[float] = deque(maxlen=_FRAMES_KEPT)
        self.has_state = self.has_parameters = self.has_camera = False
        """Whether something offers the controller's state, its parameters, and the colour images."""
        self.blends: bool | None = None
        self._found_at = math.inf

    def hear_offers(self, now: float, action: bool, state: bool, parameters: bool, camera: bool) -> None:
        """What is in the graph. While its action stays, a controller is held to all that it has offered."""
        if action:
            self._found_at = min(self._found_at, now)
            state, parameters = state or self.has_state, parameters or self.has_parameters
        else:
            self._found_at = math.inf
        self.has_state, self.has_parameters, self.has_camera = state, parameters, camera
        if not parameters:
            self.blends = None

    def hear_stamp(self, stamp: float, now: float) -> None:
        """Of any message that the controller's computer stamps as it sends it."""
        self._ages.append((now, now - stamp))
        while self._ages[0][0] < now - _CLOCK_WINDOW:
            self._ages.popleft()

    def hear_state(self, stamp: float, now: float) -> None:
        self._state_at = now
        self.hear_stamp(stamp, now)

    def hear_frame(self, stamp: float, now: float) -> None:
        if self._frame_stamp is not None:
            self._gaps.append(stamp - self._frame_stamp)
        self._frame_stamp, self._frame_at = stamp, now

    def skip_frames(self, now: float) -> None:
        """While nobody listens for them, none are missed."""
        self._frame_stamp, self._frame_at = None, now

    def refusals(self, now: float) -> Iterator[Refusal]:
        yield from self._against_controller(now)
        yield from self._against_clock()
        if self.has_camera:
            yield from self._against_frames(now)

    def against_haste(self, now: float) -> Refusal | None:
        if (self.has_state and self.has_parameters and self.has_camera) or now > self._found_at + _DISCOVERY:
            return None
        return Refusal.because("discovery", "the drivers' topics and services are still being found", "Wait.")

    def _against_controller(self, now: float) -> Iterator[Refusal]:
        node = self._drivers.controller_node
        # Its action is there while it is inactive too, but only an active one publishes its state.
        if self.has_state and now - self._state_at > _STATE_SILENCE:
            hint = f"Run `ros2 control set_controller_state {node.rsplit('/')[-1]} active`."
            yield Refusal.because("inactive controller", f"{node} is not active", hint)
        if self.blends:
            hint = f"Run `ros2 param set {node} {BLENDING} false`, or set that in its YAML file."
            yield Refusal.because("blending controller", f"{node} blends each goal with the last", hint)
        elif self.has_parameters and self.blends is None:
            hint = f"Wait, and see that `ros2 param get {node} {BLENDING}` answers."
            yield Refusal.because("silent controller", f"{node} has not said whether it blends goals", hint)

    def _against_clock(self) -> Iterator[Refusal]:
        """The quickest message is hardly older than the clocks are apart."""
        hint = "Run the gate on the controller's computer, or synchronise the two with chrony."
        if len(self._ages) < _FEWEST_STAMPS:
            yield Refusal.because("clock", "too few joint states have come to compare the clocks", "Wait.")
        elif abs(age := min(age for _, age in self._ages)) > MOST_SKEW:
            what = f"the {'lag' if age > 0 else 'lead'} of the controller's clock"
            yield Refusal("clock", what, 1000 * abs(age), 1000 * MOST_SKEW, "ms", hint)

    def _against_frames(self, now: float) -> Iterator[Refusal]:
        topic = self._drivers.first_camera.color
        hint = (
            "Stock Fast DDS drops large images. Start the camera's driver and caprig with "
            "FASTRTPS_DEFAULT_PROFILES_FILE set to caprig_bringup's config/fastdds.xml."
        )
        if len(self._gaps) < _FEWEST_FRAMES:
            yield Refusal.because("dropped frames", f"hardly any frames have come on {topic}", hint)
        elif (gap := max(*self._gaps, now - self._frame_at)) > _LONGEST_GAP:
            yield Refusal("dropped frames", f"the longest gap on {topic}", gap, _LONGEST_GAP, "s", hint)
