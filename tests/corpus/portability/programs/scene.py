"""A synthetic photograph, so that the programs need no input file."""

from importlib import import_module
from typing import Any

# The linters run without the corpus's packages, and so must not see them imported.
numpy = import_module("numpy")


def clouds(random: Any, height: int, width: int) -> Any:
    """Noise whose amplitude falls with its frequency, as a natural picture's does."""
    rows, columns = numpy.fft.fftfreq(height)[:, None], numpy.fft.rfftfreq(width)
    frequency = numpy.maximum(numpy.hypot(rows, columns), 1 / width)
    spectrum = numpy.fft.rfft2(random.standard_normal((height, width))) / frequency**1.3
    field = numpy.fft.irfft2(spectrum, (height, width))
    return (field - field.mean()) / field.std()


def scene(width: int, height: int, frame: int = 0) -> Any:
    """Returns RGB between 0 and 1: textured shapes with shadows, highlights and sensor noise.

    The camera pans by 2 columns and 1 row a frame, for up to 8 frames.
    """
    random = numpy.random.RandomState(1)
    full_width, full_height = width + 16, height + 8
    y, x = numpy.mgrid[:full_height, :full_width] / width
    colour = numpy.dstack([0.5 + 0.08 * clouds(random, *x.shape) for _ in range(3)])
    for shape in range(24):
        left, top, angle = random.uniform(0, [x.max(), y.max(), numpy.pi])
        across = ((x - left) * numpy.cos(angle) + (y - top) * numpy.sin(angle)) / 1.5
        along = (y - top) * numpy.cos(angle) - (x - left) * numpy.sin(angle)
        distance = numpy.hypot(across, along) if shape % 3 == 0 else numpy.maximum(
            abs(across), abs(along))
        cover = numpy.clip((random.uniform(0.02, 0.08) - distance) * width, 0, 1)[..., None]
        colour += cover * (random.uniform(0.05, 0.8) * random.uniform(0.6, 1.4, 3) - colour)
    colour *= 1 + 0.2 * clouds(random, *x.shape)[..., None]
    view = colour[frame:frame + height, 2 * frame:2 * frame + width]
    return numpy.clip(view + numpy.random.RandomState(frame).normal(0, 0.008, view.shape), 0, 1)


def photograph(width: int, height: int, frame: int = 0) -> Any:
    """Returns the scene as bytes."""
    return numpy.rint(scene(width, height, frame) * 255).astype(numpy.uint8)
