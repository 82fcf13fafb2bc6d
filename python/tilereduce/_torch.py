"""PyTorch tensors that the C extension cannot take as they are."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.autograd import forward_ad

from tilereduce import _core
from tilereduce._gpu import ON_GPU, SAME_STREAM, Framework
from tilereduce._tables import ELEMENT_TYPES

# While one of these is true, something intercepts PyTorch's calls, and the extension leaves every tensor to this
# module. PyTorch has no public tests that are as quick: each takes about 30 nanoseconds.
_WATCHERS = (
    torch._C._len_torch_dispatch_stack,
    functools.partial(torch._C._dispatch_tls_is_dispatch_key_included, torch._C.DispatchKey.PreDispatch),
    torch._C._are_functorch_transforms_active,
    torch._C._is_tracing,
)

_core._connect_torch(torch.Tensor, getattr(torch.Tensor, "__dlpack_c_exchange_api__", None), forward_ad, _WATCHERS)


def _is_traced() -> bool:
    """Whether PyTorch is recording a graph, or running on fake tensors. A mode that only looks on does no harm."""
    if not any(is_watching() for is_watching in _WATCHERS):
        return False
    from torch.fx.experimental.proxy_tensor import get_proxy_mode

    fake_mode = torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE)
    return torch.jit.is_tracing() or get_proxy_mode() is not None or fake_mode is not None


def _check(tensor: torch.Tensor) -> None:
    if (tensor.requires_grad and torch.is_grad_enabled()) or forward_ad.unpack_dual(tensor).tangent is not None:
        raise RuntimeError("tilereduce computes no gradients, and this tensor needs one: pass tensor.detach()")
    if _is_traced():
        raise TypeError("tilereduce cannot be traced, as by make_fx or torch.export: its result would be a constant")
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        raise TypeError("tilereduce needs concrete values, so it cannot run on the argument of a torch.func transform")
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"cannot reduce a {type(tensor).__name__}, which defines its own operations")
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized:
        raise TypeError("cannot reduce a sparse, nested or quantized tensor")
    if tensor.numel() and not tensor.is_meta and tensor.data_ptr() == tensor.storage_offset() * tensor.element_size():
        raise TypeError("the tensor has no memory of its own to read")


def view(tensor: torch.Tensor) -> object:
    _check(tensor)
    if tensor.is_cuda:
        return ON_GPU
    if not tensor.is_cpu:
        raise TypeError(f"the tensor is on {tensor.device}, not on the CPU")
    with torch._C._DisableFuncTorch():  # or else a transform that is at work would wrap what detach returns
        return _core._view_capsule(tensor.detach().resolve_conj().resolve_neg().__dlpack__())


def _export(tensor: torch.Tensor) -> object:
    with torch.cuda.device(tensor.device), torch._C._DisableFuncTorch():  # no other device's tensors can be exported
        return tensor.detach().resolve_conj().resolve_neg().__dlpack__(stream=SAME_STREAM)


@functools.cache
def _torch_dtype(dtype: np.dtype[Any]) -> torch.dtype:
    return getattr(torch, dtype.name)


def _empty(like: torch.Tensor, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[torch.Tensor, int]:
    with torch._C._DisableFuncTorch():
        tensor = torch.empty(shape, dtype=_torch_dtype(dtype), device=like.device)
    return tensor, tensor.data_ptr()


def _stream(device: int) -> int:
    """torch.cuda.current_stream takes microseconds to wrap this handle in an object."""
    handle: int = torch._C._cuda_getCurrentRawStream(device)
    return handle


GPU = Framework(_export, _stream, _empty)


def view_output(out: torch.Tensor) -> NDArray[Any]:
    if out.is_conj() or out.is_neg():
        raise ValueError("out has a pending negation or conjugation")
    array = view(out)
    if not isinstance(array, np.ndarray):
        raise TypeError("out is on a GPU, and the input is not")
    if array.size and any(stride == 0 and size > 1 for stride, size in zip(array.strides, array.shape, strict=True)):
        raise ValueError("out is an expanded tensor, whose elements share memory: pass out.clone()")
    # Autograd then notices if a value that it saved has been overwritten.
    torch.autograd.graph.increment_version(out)
    return array


def allocators(dtype: np.dtype[Any]) -> tuple[Callable[..., torch.Tensor], Callable[..., torch.Tensor]]:
    """Two functions that make a CPU tensor: one with no axes, and one from a shape and strides.

    These methods take less time than torch.empty with keywords, and ignore the default device.
    """
    like = torch.empty((), dtype=_torch_dtype(dtype), device="cpu")
    return like.clone, like.new_empty_strided


def make(result: NDArray[Any], like: torch.Tensor) -> torch.Tensor:
    """Copy the result, as PyTorch can resize only the memory that it allocated."""
    if result.dtype.type.__module__ != "numpy":  # from_numpy knows no type from another module
        return torch.from_numpy(result.view(f"i{result.itemsize}")).view(_torch_dtype(result.dtype)).clone()
    return torch.from_numpy(result).clone()


def numpy_dtype(dtype: torch.dtype) -> np.dtype[Any]:
    name = str(dtype).removeprefix("torch.")
    return ELEMENT_TYPES[name].load() if name in ELEMENT_TYPES else np.dtype(name)
