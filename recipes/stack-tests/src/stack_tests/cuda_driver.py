"""Asks the CUDA driver where this process has contexts, without creating any."""

import ctypes


def gpus_with_context() -> list[int]:
    """The GPUs, numbered as PyTorch numbers them, whose primary context is active in this process."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        status = getattr(driver, function)(*arguments)
        if status != 0:
            raise RuntimeError(f"{function} returned CUDA error {status}")

    def has_context(ordinal: int) -> bool:
        device, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
        call("cuDeviceGet", ctypes.byref(device), ordinal)
        call("cuDevicePrimaryCtxGetState", device, ctypes.byref(flags), ctypes.byref(active))
        return bool(active.value)

    count = ctypes.c_int()
    call("cuInit", 0)
    call("cuDeviceGetCount", ctypes.byref(count))
    return [ordinal for ordinal in range(count.value) if has_context(ordinal)]
