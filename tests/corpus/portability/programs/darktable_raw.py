"""Exports a raw file with darktable: demosaic, filmic and the other defaults, and five modules."""

import struct
import subprocess
import sys
from pathlib import Path

from opencl import device_name, first_device
from scene import numpy, scene

WIDTH, HEIGHT = 300, 200
BLACK, WHITE = 512, 16383
NEUTRAL = (0.5, 1, 0.6)
XYZ_TO_CAMERA = (0.67, -0.06, -0.1, -0.43, 1.25, 0.2, -0.09, 0.22, 0.57)
PIXELS_OFFSET = 1024

# The name, version and parameters of each module, as darktable stores them.
MODULES = [
    ("sharpen", 1, struct.pack("<3f", 2, 0.5, 0.5)),
    ("bilat", 3, struct.pack("<i4f", 1, 0.5, 0.5, 0.25, 0.5)),
    ("velvia", 2, struct.pack("<2f", 25, 1)),
    ("shadhi", 5, struct.pack("<i8fIfi", 0, 100, 50, 0, -50, 0, 50, 100, 50, 127, 1e-6, 1)),
    ("vignette", 4, struct.pack("<6fi2f2i", 80, 50, -0.5, -0.5, 0, 0, 0, 1, 1, 0, 1)),
]

Field = tuple[int, int, bytes]  # TIFF's type, the count, and the values


def shorts(*values: int) -> Field:
    return 3, len(values), struct.pack(f"<{len(values)}H", *values)


def long(value: int) -> Field:
    return 4, 1, struct.pack("<I", value)


def octets(*values: int) -> Field:
    return 1, len(values), bytes(values)


def text(value: str) -> Field:
    return 2, len(value) + 1, value.encode() + b"\0"


def ratios(values: tuple[float, ...], signed: bool) -> Field:
    pairs = (struct.pack("<2i", round(value * 10000), 10000) for value in values)
    return 10 if signed else 5, len(values), b"".join(pairs)


def mosaic() -> bytes:
    """Returns what a sensor with an RGGB pattern sees of the scene."""
    linear = scene(WIDTH, HEIGHT) ** 2.2
    # A sensor's filters overlap, so it sees paler colours.
    light = (0.35 * linear + 0.65 * linear.mean(axis=2, keepdims=True)) * NEUTRAL
    rows, columns = numpy.mgrid[:HEIGHT, :WIDTH]
    counts = light[rows, columns, rows % 2 + columns % 2] * (WHITE - BLACK) + BLACK
    return bytes(counts.astype("<u2"))


def dng(pixels: bytes) -> bytes:
    fields = {
        254: long(0),  # the main image
        256: long(WIDTH),
        257: long(HEIGHT),
        258: shorts(16),  # bits
        259: shorts(1),  # no compression
        262: shorts(32803),  # a colour filter array
        271: text("cltape"),
        272: text("corpus"),
        273: long(PIXELS_OFFSET),
        277: shorts(1),  # samples of a pixel
        278: long(HEIGHT),  # rows of a strip
        279: long(len(pixels)),
        33421: shorts(2, 2),  # the size of the pattern
        33422: octets(0, 1, 1, 2),
        50706: octets(1, 4, 0, 0),  # DNG's version
        50708: text("cltape corpus"),
        50714: long(BLACK),
        50717: long(WHITE),
        50721: ratios(XYZ_TO_CAMERA, signed=True),
        50728: ratios(NEUTRAL, signed=False),
        50778: shorts(21),  # daylight
    }
    directory, overflow = struct.pack("<2sHIH", b"II", 42, 8, len(fields)), b""
    overflow_offset = len(directory) + 12 * len(fields) + 4
    for tag, (kind, count, values) in fields.items():
        if len(values) > 4:
            offset = overflow_offset + len(overflow)
            overflow += values + bytes(len(values) % 2)
            values = struct.pack("<I", offset)
        directory += struct.pack("<HHI4s", tag, kind, count, values)
    return (directory + bytes(4) + overflow).ljust(PIXELS_OFFSET, b"\0") + pixels


def attributes(**values: object) -> str:
    return " ".join(f'darktable:{name}="{value}"' for name, value in values.items())


def sidecar() -> str:
    history = "".join(
        "<rdf:li " + attributes(num=number, operation=name, enabled=1, modversion=version,
                                params=parameters.hex(), multi_name="", multi_priority=0) + "/>"
        for number, (name, version, parameters) in enumerate(MODULES))
    heading = attributes(xmp_version=5, raw_params=0, auto_presets_applied=0, iop_order_version=2,
                         history_end=len(MODULES))
    return f"""<?xml version="1.0" encoding="UTF-8"?>
        <x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" {heading}>
        <darktable:history><rdf:Seq>{history}</rdf:Seq></darktable:history>
        </rdf:Description></rdf:RDF></x:xmpmeta>"""


def settings() -> list[str]:
    device = "cldevice_v4_" + "".join(filter(str.isalnum, device_name(first_device()))).lower()
    return [
        "opencl=TRUE",
        "opencl_device_priority=*/*/*/*/*",
        "plugins/darkroom/workflow=scene-referred",
        # The eighth field at 0 allows a CPU device.
        f"{device}=0 250 0 16 16 128 0 0 0.010000 0.000",
        # PoCL 3.1 ignores the folder that darktable gives in quotes.
        f"{device}_building=-I/usr/share/darktable/kernels",
    ]


Path("in.dng").write_bytes(dng(mosaic()))
Path("in.xmp").write_text(sidecar())
Path("darktablerc").write_text("\n".join(settings()) + "\n")
log = subprocess.check_output(
    ["darktable-cli", "in.dng", "in.xmp", "out.ppm", "--core", "--configdir", str(Path.cwd()),
     "--cachedir", str(Path.cwd()), "--library", ":memory:", "-d", "opencl", "-d", "perf"],
    text=True)
print(log)
if "processed `demosaic' on GPU" not in log:
    sys.exit("darktable did not use OpenCL")
