"""A short GIF of one episode, captioned with the line that is running."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from caprig.cap.rehearsal.episode import Setup, play
from caprig.sim.film import film

_FRAMES = 40
_LONGEST_FRAME, _LAST_FRAME = 0.16, 1.5


def animate(source: str, setup: Setup, seed: int) -> bytes:
    episode, world = play(source, setup, seed)
    lines, font = source.split("\n"), ImageFont.load_default(14)
    steps = episode.trace.steps if episode.trace else []
    pictures = []
    for time, pixels in film(world, _FRAMES):
        line = next((step.line for step in steps if step.start <= time < step.end), None)
        caption = f"{line}: {lines[line - 1].strip()}" if line else f"verdict: {episode.verdict}"
        picture = Image.fromarray(pixels)
        draw = ImageDraw.Draw(picture)
        draw.rectangle((0, picture.height - 24, picture.width, picture.height), fill=(30, 32, 36))
        draw.text((8, picture.height - 20), f"{time:.1f} s    {caption:.80}", font=font, fill="white")
        pictures.append(picture)
    # One palette for all frames: no flicker, and each frame stores only what changed.
    palette = pictures[-1].quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    seconds = [min(world.now() / len(pictures), _LONGEST_FRAME)] * len(rest) + [_LAST_FRAME]
    gif = BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=[1000 * s for s in seconds], loop=0)
    return gif.getvalue()
