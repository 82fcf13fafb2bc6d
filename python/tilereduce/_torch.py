"""PyTorch tensors that the C extension cannot take as they are."""

from typing import Any

import ml_dtypes
import numpy as np
import torch
from numpy.typing import NDArray
from torch.autograd import forward_ad

from tilereduce import _core
from tilereduce._gpu import LEGACY_STREAM, SAME_STREAM, Loan

if hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
    _core._connect_torch(torch.Tensor, torch.Tensor.__dlpack_c_exchange_api__, forward_ad)


def _check(tensor: torch.Tensor) -> None:
    if (tensor.requires_grad and torch.is_grad_enabled()) or forward_ad.unpack_dual(tensor).tangent is not None:
        raise RuntimeError("tilereduce computes no gradients, and this tensor needs one: pass tensor.detach()")
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"cannot reduce a {type(tensor).__name__}, which defines its own operations")
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized:
        raise TypeError("cannot reduce a sparse, nested or quantized tensor")


def view(tensor: torch.Tensor) -> NDArray[Any]:
    _check(tensor)
    if not tensor.is_cpu:
        raise TypeError(f"the tensor is on {tensor.device}, not on the CPU")
    return _core._view_capsule(tensor.detach().resolve_conj().resolve_neg().__dlpack__())


def lend(tensor: torch.Tensor) -> Loan | None:
    if not tensor.is_cuda:
        return None
    _check(tensor)

    def export(array: torch.Tensor) -> object:
        with torch.cuda.device(array.device):  # no other device's tensors can be exported
            return array.detach().resolve_conj().resolve_neg().__dlpack__(stream=SAME_STREAM)

    return Loan(
        torch.cuda.current_stream(tensor.device).cuda_stream or LEGACY_STREAM,
        export,
        lambda shape, dtype: torch.empty(shape, dtype=getattr(torch, dtype.name), device=tensor.device),
    )


def view_output(out: torch.Tensor) -> NDArray[Any]:
    if out.is_conj() or out.is_neg():
        raise ValueError("out has a pending negation or conjugation")
    array = view(out)
    if array.size and any(stride == 0 and size > 1 for stride, size in zip(array.strides, array.shape, strict=True)):
        raise ValueError("out is an expanded tensor, whose elements share memory: pass out.clone()")
    # Autograd then notices if a value that it saved has been overwritten.
    torch.autograd.graph.increment_version(out)
    return array


def make(result: NDArray[Any], like: torch.Tensor) -> torch.Tensor:
    if result.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(result.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(result)


def numpy_dtype(dtype: torch.dtype) -> np.dtype[Any]:
    return np.dtype(str(dtype).removeprefix("torch."))
