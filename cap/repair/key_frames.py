"""What the robot's camera showed at the moments that a brief names."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from caprig.cap.repair.diagnosis.diagnose import Diagnosis
from caprig.sim.world import TICK

_SIZE = (320, 240)
FRAME_TOKENS = _SIZE[0] * _SIZE[1] // 750 + 1
"""What Claude charges for one, at most."""


def key_frames(diagnosis: Diagnosis) -> tuple[bytes, ...]:
    """Captioned PNGs: the start, just after the step that went wrong, and the end."""
    recording, cause = diagnosis.recording, diagnosis.cause
    world, moments = recording.runner.robot, {recording.start.time: "the start"}
    if cause and cause.lines:
        moments.setdefault(cause.time, f"after line {cause.lines[0]}")
    moments.setdefault(recording.end.time, "the end")
    pictures = []
    for time, caption in moments.items():
        frame = world.camera.expose(world.posed(round(time / TICK)), time)
        picture, png = Image.fromarray(frame.color), BytesIO()
        picture.thumbnail(_SIZE)
        text, font = f"{time:.1f} s, {caption}", ImageFont.load_default(13)
        ImageDraw.Draw(picture).text((6, 4), text, "white", font, stroke_width=2, stroke_fill="black")
        picture.save(png, "PNG")
        pictures.append(png.getvalue())
    return tuple(pictures)
