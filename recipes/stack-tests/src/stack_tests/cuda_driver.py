"""Asks the CUDA driver about this process's GPUs, numbered as PyTorch numbers them. It makes no context."""

import ctypes

ATTRIBUTE_COMPUTE_MODE = 20
MODE_EXCLUSIVE_PROCESS = 3


def _call(function: str, *arguments: object) -> None:
    status = getattr(ctypes.CDLL("libcuda.so.1"), function)(*arguments)
    if status != 0:
        raise RuntimeError(f"{function} returned CUDA error {status}")


def _device(ordinal: int) -> ctypes.c_int:
    device = ctypes.c_int()
    _call("cuInit", 0)
    _call("cuDeviceGet", ctypes.byref(device), ordinal)
    return device


def gpus_with_context() -> list[int]:
    """The GPUs whose primary context is active in this process."""

    def has_context(ordinal: int) -> bool:
        flags, active = ctypes.c_uint(), ctypes.c_int()
        _call("cuDevicePrimaryCtxGetState", _device(ordinal), ctypes.byref(flags), ctypes.byref(active))
        return bool(active.value)

    count = ctypes.c_int()
    _call("cuInit", 0)
    _call("cuDeviceGetCount", ctypes.byref(count))
    return [ordinal for ordinal in range(count.value) if has_context(ordinal)]


def takes_one_process(ordinal: int) -> bool:
    mode = ctypes.c_int()
    _call("cuDeviceGetAttribute", ctypes.byref(mode), ATTRIBUTE_COMPUTE_MODE, _device(ordinal))
    return mode.value == MODE_EXCLUSIVE_PROCESS
