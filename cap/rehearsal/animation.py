"""Pictures of one episode with the planned tool path drawn in, and a short GIF of them."""

from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from caprig.cap.rehearsal.recording import Recording, record_episode
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.motion.kinematics import Kinematics
from caprig.sim.foreign.robot import ForeignRobot
from caprig.sim.sensors.film import film, in_view

FRAMES = 40
Still = tuple[float, Image.Image]
_LONGEST_FRAME, _LAST_FRAME = 0.16, 1.5
_PATH_POINTS = 24
_UNDER_WAY, _OF_THE_STEP = (255, 0, 200), (255, 255, 255)


def animate(
    source: str, setup: Setup, seed: int, shot: tuple[Recording, Sequence[Still]] | None = None
) -> bytes:
    """`shot` spares playing and drawing the episode again."""
    recording, pictures = shot or (record_episode(source, setup, seed), None)
    return gif(recording, pictures)


def stills(recording: Recording, count: int = FRAMES) -> Iterator[Still]:
    """The running step's planned motions are white, and the latest to begin is magenta."""
    kinematics, paths, world = Kinematics(recording.setup.cell), [], recording.world
    if isinstance(world, ForeignRobot):
        shots = world.film or []
        for index in np.unique(np.linspace(0, len(shots) - 1, min(count, len(shots))).astype(int)):
            yield shots[index][0], Image.open(BytesIO(shots[index][1])).convert("RGB")
        return
    for start, plan in recording.plans:
        chosen = plan.positions[np.linspace(0, len(plan.positions) - 1, _PATH_POINTS).astype(int)]
        tips = np.array([kinematics.tool_pose(positions)[:3, 3] for positions in chosen])
        paths.append((start, in_view(tips).ravel().tolist()))
    for time, pixels in film(world, count):
        picture = Image.fromarray(pixels)
        if step := recording.step_at(time):
            draw = ImageDraw.Draw(picture)
            own = [(start, path) for start, path in paths if step.start <= start < step.end]
            for _, path in own:
                draw.line(path, _OF_THE_STEP, 1)
            if begun := [path for start, path in own if start <= time]:
                draw.line(begun[-1], _UNDER_WAY, 2)
        yield time, picture


def captioned(recording: Recording, pictures: Iterable[Still]) -> Iterator[Image.Image]:
    lines, font = recording.source.split("\n"), ImageFont.load_default(14)
    for time, still in pictures:
        step, picture = recording.step_at(time), still.copy()
        if step and step.line:
            caption = f"{step.line}: {''.join(lines[step.line - 1 : step.line]).strip()}"
        else:
            caption = step.skill if step else f"verdict: {recording.episode.verdict}"
        draw = ImageDraw.Draw(picture)
        draw.rectangle((0, picture.height - 24, picture.width, picture.height), fill=(30, 32, 36))
        draw.text((8, picture.height - 20), f"{time:.1f} s    {caption:.80}", font=font, fill="white")
        yield picture


def gif(recording: Recording, drawn: Sequence[Still] | None = None) -> bytes:
    pictures = list(captioned(recording, drawn or stills(recording)))
    # One palette for all frames: no flicker, and each frame stores only what changed.
    sample = pictures[-1].copy()
    sample.paste(_UNDER_WAY, (0, 0, 8, 8))
    palette = sample.quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    seconds = [min(recording.world.now() / len(pictures), _LONGEST_FRAME)] * len(rest) + [_LAST_FRAME]
    file = BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=[1000 * s for s in seconds], loop=0)
    return file.getvalue()
