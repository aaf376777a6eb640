"""The little of OpenCL that the programs call themselves."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

DEVICE_TYPE_ALL = 0xFFFFFFFF
DEVICE_TYPE_CPU = 1 << 1
DEVICE_TYPE, DEVICE_NAME = 0x1000, 0x102B

cl = ctypes.CDLL("libOpenCL.so.1")


def check(status: int) -> None:
    if status:
        raise RuntimeError(f"a call failed with {status}")


def first_device() -> c_void_p:
    platform, device = c_void_p(), c_void_p()
    check(cl.clGetPlatformIDs(1, byref(platform), None))
    check(cl.clGetDeviceIDs(platform, c_uint64(DEVICE_TYPE_ALL), 1, byref(device), None))
    return device


def device_name(device: c_void_p) -> str:
    name = ctypes.create_string_buffer(1024)
    check(cl.clGetDeviceInfo(device, DEVICE_NAME, c_size_t(len(name)), name, None))
    return name.value.decode()


def is_cpu(device: c_void_p) -> bool:
    bits = c_uint64()
    check(cl.clGetDeviceInfo(device, DEVICE_TYPE, c_size_t(ctypes.sizeof(bits)), byref(bits), None))
    return bool(bits.value & DEVICE_TYPE_CPU)
