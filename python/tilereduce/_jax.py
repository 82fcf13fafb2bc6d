"""JAX arrays in and out."""

import functools
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from tilereduce import _core
from tilereduce._gpu import DLPACK_CUDA, ON_GPU, Framework

# A jitted identity takes a quarter of device_put's time, but copies; device_put adopts a large result's memory.
_COPY_UP_TO_BYTES = 1 << 18


@functools.cache
def _copier_to(device: Any) -> Any:
    placement = {"out_shardings": jax.sharding.SingleDeviceSharding(device)} if device else {}
    return jax.jit(lambda array: array, **placement)


def view(array: jax.Array) -> object:
    if isinstance(array, jax.core.Tracer):
        raise TypeError("tilereduce needs concrete values, so it cannot run under jax.jit, jax.grad or jax.vmap")
    try:
        return np.asarray(memoryview(array))  # a third of DLPack's time
    except BufferError:  # bfloat16, or not on one CPU device
        if array.__dlpack_device__()[0] == DLPACK_CUDA:
            return ON_GPU
        return _core._view_capsule(array.__dlpack__())


def view_output(out: jax.Array) -> NDArray[Any]:
    raise TypeError("out cannot be a JAX array, which is immutable")


def check_dtype(dtype: Any) -> None:
    """Refuse to round a result whose type the caller chose. An integer result is checked by its values instead."""
    wanted = np.empty(0, dtype).dtype  # np.dtype would not take a class such as np.dtypes.Float64DType
    narrowed = jax.dtypes.canonicalize_dtype(wanted) if wanted.kind in "fc" else wanted
    if narrowed != wanted:
        raise TypeError(f"JAX would round this {wanted} result to {narrowed}: set jax_enable_x64")


def _narrow(result: Any) -> Any:
    """Give a 64-bit result the type that JAX would, unless that wraps an integer."""
    dtype = jax.dtypes.canonicalize_dtype(result.dtype)
    if dtype == result.dtype:
        return result
    with np.errstate(over="ignore") if isinstance(result, np.ndarray) else jax.enable_x64(True):
        narrowed = result.astype(dtype)
        if dtype.kind in "iu" and (lost := result[narrowed != result]).size:
            raise OverflowError(f"JAX would wrap the result {lost[0]} to {dtype}: set jax_enable_x64")
    return narrowed


def make(result: NDArray[Any], like: jax.Array) -> jax.Array:
    if result.itemsize >= 8:
        result = _narrow(result)
    device = like.device if like.committed else None
    if result.nbytes > _COPY_UP_TO_BYTES or jax.config.jax_disable_jit:  # under which the copier returns its argument
        return jax.device_put(result, device)
    return _copier_to(device)(result)


@functools.cache
def _allocator_on(device: Any) -> Any:
    """What a compiled function returns is a new buffer, which nothing else refers to and so can be written."""
    return jax.jit(jax.numpy.zeros, static_argnums=(0, 1), out_shardings=jax.sharding.SingleDeviceSharding(device))


def _empty(like: jax.Array, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[jax.Array, int]:
    (device,) = like.devices()
    with jax.enable_x64(True), jax.disable_jit(False):
        array = _allocator_on(device)(shape, dtype).block_until_ready()
    return array, array.unsafe_buffer_pointer()


# JAX shows no stream of its own, so each side waits for the other's work on the host.
GPU = Framework(lambda array: array.block_until_ready().__dlpack__(), lambda _: 0, _empty, _narrow)
