"""Usage: ffmpeg_filter.py PIXEL_FORMAT FILTER

Runs three frames through one of ffmpeg's OpenCL filters, on the first device.
"""

import os
import sys
from pathlib import Path

from scene import photograph

WIDTH, HEIGHT = 128, 96

pixel_format, graph = sys.argv[1:]
Path("in.rgb").write_bytes(b"".join(photograph(WIDTH, HEIGHT, i).tobytes() for i in range(3)))
os.execvp("ffmpeg", [
    "ffmpeg", "-nostdin", "-v", "error",
    "-init_hw_device", "opencl=device:0.0", "-filter_hw_device", "device",
    "-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", f"{WIDTH}x{HEIGHT}", "-i", "in.rgb",
    "-vf", f"format={pixel_format},hwupload,{graph},hwdownload,format={pixel_format}",
    "-f", "framemd5", "-",
])
