"""Usage: clblast_routine.py NAME

Runs one of CLBlast's routines on the first OpenCL device, and checks its result against numpy's.
"""

import ctypes
import sys
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p
from typing import Any

from opencl import check, cl, first_device
from scene import numpy

MEM_COPY_HOST_PTR = 1 << 5
ROW_MAJOR, NO_TRANSPOSE = 101, 111
N = 72

blast = ctypes.CDLL("libclblast.so.1")
for creator in cl.clCreateContext, cl.clCreateCommandQueue, cl.clCreateBuffer:
    creator.restype = c_void_p
device = first_device()
context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
queue = c_void_p(cl.clCreateCommandQueue(context, device, c_uint64(0), None))


def upload(array: Any) -> c_void_p:
    return c_void_p(cl.clCreateBuffer(context, c_uint64(MEM_COPY_HOST_PTR), c_size_t(array.nbytes),
                                      c_void_p(array.ctypes.data), None))


def run(routine: str, arguments: list[Any], result: c_void_p, expected: Any) -> None:
    words = [c_size_t(word) if isinstance(word, int) else word for word in arguments]
    check(getattr(blast, routine)(*words, byref(queue), None))
    actual = numpy.empty(numpy.shape(expected), numpy.float32)
    check(cl.clEnqueueReadBuffer(queue, result, 1, c_size_t(0), c_size_t(actual.nbytes),
                                 c_void_p(actual.ctypes.data), 0, None, None))
    numpy.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


a, b, c = numpy.float32(numpy.random.RandomState(1).standard_normal((3, N, N)))
x, y, z = map(upload, (a, b, c))
alpha, beta = c_float(1.3), c_float(0.7)

# Each buffer is followed by its offset and its stride.
ROUTINES = {
    "axpy": ("CLBlastSaxpy", [N * N, alpha, x, 0, 1, z, 0, 1], 1.3 * a + c),
    "dot": ("CLBlastSdot", [N * N, z, 0, x, 0, 1, y, 0, 1], numpy.vdot(a, b)),
    "gemm": ("CLBlastSgemm", [ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, N, N, N, alpha, x, 0, N,
                              y, 0, N, beta, z, 0, N], 1.3 * a @ b + 0.7 * c),
    "gemv": ("CLBlastSgemv", [ROW_MAJOR, NO_TRANSPOSE, N, N, alpha, x, 0, N, y, 0, 1, beta,
                              z, 0, 1], 1.3 * a @ b[0] + 0.7 * c[0]),
}
name, parameters, reference = ROUTINES[sys.argv[1]]
run(name, parameters, z, reference)
