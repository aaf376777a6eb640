"""Usage: opencv_operation.py NAME

Runs one OpenCV operation on the first OpenCL device, and reads its results back.
"""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from scene import numpy, photograph

os.environ |= {"OPENCV_OPENCL_DEVICE": ":GPU|CPU:", "OPENCV_OPENCL_CACHE_ENABLE": "false"}
cv = import_module("cv2")

WIDTH, HEIGHT = 192, 144
SIZE = (WIDTH, HEIGHT)
COLOUR = photograph(*SIZE)
GRAY, NEXT_GRAY = (cv.cvtColor(photograph(*SIZE, i), cv.COLOR_RGB2GRAY) for i in (0, 1))
REAL, NEXT_REAL = (numpy.float32(gray / 255) for gray in (GRAY, NEXT_GRAY))
PERSPECTIVE = numpy.array([[0.93, 0.11, 4.3], [-0.07, 1.04, 6.1], [0.0003, -0.0004, 1]])
GRID = numpy.float32(numpy.mgrid[24:WIDTH - 24:18, 24:HEIGHT - 24:16].reshape(2, 1, -1).T)
ROWS, COLUMNS = numpy.float32(numpy.mgrid[:HEIGHT, :WIDTH])
RIPPLE = (COLUMNS + 3 * numpy.sin(ROWS / 9), ROWS + 2 * numpy.cos(COLUMNS / 13))

# OpenCV uses OpenCL for arguments of this type.
U = cv.UMat

OPERATIONS: dict[str, Callable[[], Any]] = {
    "bilateral": lambda: cv.bilateralFilter(U(GRAY), 7, 30, 3),
    "blend": lambda: cv.addWeighted(U(GRAY), 0.3, U(NEXT_GRAY), 0.7, 4),
    "box": lambda: cv.blur(U(REAL), (7, 7)),
    "canny": lambda: cv.Canny(U(GRAY), 60, 140),
    "clahe": lambda: cv.createCLAHE(3, (4, 4)).apply(U(GRAY)),
    "corners": lambda: cv.goodFeaturesToTrack(U(GRAY), 50, 0.02, 5),
    "dft": lambda: cv.dft(U(REAL), flags=cv.DFT_COMPLEX_OUTPUT),
    "equalize": lambda: cv.equalizeHist(U(GRAY)),
    "exp": lambda: cv.exp(U(REAL * 8 - 4)),
    "farneback": lambda: cv.calcOpticalFlowFarneback(
        U(GRAY), U(NEXT_GRAY), None, 0.5, 2, 13, 2, 5, 1.1, 0),
    "fast": lambda: cv.FastFeatureDetector_create(20).detect(U(GRAY)),
    "filter": lambda: cv.filter2D(U(REAL), -1, numpy.float32(REAL[:5, :5] - REAL[:5, :5].mean())),
    "gaussian": lambda: cv.GaussianBlur(U(REAL), (9, 9), 1.7),
    "gemm": lambda: cv.gemm(
        U(REAL - 0.5), U(NEXT_REAL.T - 0.5), 1.5, U(REAL[:, :HEIGHT].copy()), 0.5),
    "harris": lambda: cv.cornerHarris(U(GRAY), 3, 3, 0.04),
    "hsv": lambda: cv.cvtColor(U(numpy.float32(COLOUR / 255)), cv.COLOR_RGB2HSV),
    "integral": lambda: cv.integral(U(GRAY)),
    "lab": lambda: cv.cvtColor(U(numpy.float32(COLOUR / 255)), cv.COLOR_RGB2Lab),
    "log": lambda: cv.log(U(REAL + 0.01)),
    "lucas-kanade": lambda: cv.calcOpticalFlowPyrLK(
        U(GRAY), U(NEXT_GRAY), U(GRID.copy()), None, winSize=(15, 15), maxLevel=2),
    "match-template": lambda: cv.matchTemplate(
        U(GRAY), U(NEXT_GRAY[60:72, 80:92].copy()), cv.TM_CCOEFF_NORMED),
    "mean-deviation": lambda: cv.meanStdDev(U(REAL), mask=U(numpy.uint8(GRAY > 60))),
    "median": lambda: cv.medianBlur(U(GRAY), 3),
    "min-max": lambda: cv.minMaxLoc(U(REAL - NEXT_REAL)),
    "morphology": lambda: cv.morphologyEx(U(GRAY), cv.MORPH_OPEN, numpy.ones((5, 5), "u1")),
    "nl-means": lambda: cv.fastNlMeansDenoising(U(GRAY[:48, :64].copy()), None, 8, 5, 11),
    "norm": lambda: cv.norm(U(REAL), U(NEXT_REAL), cv.NORM_L2, U(numpy.ones_like(GRAY))),
    "orb": lambda: cv.ORB_create(100, nlevels=2).detectAndCompute(U(GRAY), None),
    "polar": lambda: cv.cartToPolar(U(REAL - 0.5), U(NEXT_REAL[::-1] - 0.5)),
    "pyramid": lambda: cv.pyrDown(U(COLOUR)),
    "remap": lambda: cv.remap(U(GRAY), U(RIPPLE[0]), U(RIPPLE[1]), cv.INTER_LINEAR),
    "resize": lambda: cv.resize(U(COLOUR), (250, 170), interpolation=cv.INTER_LINEAR),
    "sobel": lambda: cv.Sobel(U(GRAY), cv.CV_32F, 1, 0, ksize=5, scale=0.01),
    "warp-affine": lambda: cv.warpAffine(U(GRAY), PERSPECTIVE[:2], SIZE, flags=cv.INTER_CUBIC),
    "warp-perspective": lambda: cv.warpPerspective(U(REAL), PERSPECTIVE, SIZE),
}

if not cv.ocl.useOpenCL():
    sys.exit("OpenCV found no OpenCL device")
results = OPERATIONS[sys.argv[1]]()
for result in results if isinstance(results, tuple) else [results]:
    if isinstance(result, U):
        result.get()
