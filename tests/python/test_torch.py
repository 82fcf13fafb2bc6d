import contextlib
import gc
import tracemalloc

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

import tilereduce as tr
from support import BFLOAT16, COMPLEXES, OPERATORS, REALS, assert_same, run_python


def tensor_of(x):
    return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16) if x.dtype == BFLOAT16 else torch.from_numpy(x)


def assert_tensor(actual, expected):
    assert type(actual) is torch.Tensor
    torch.testing.assert_close(actual, tensor_of(np.array(expected)), rtol=0, atol=0)


@pytest.mark.parametrize("dtype", REALS + COMPLEXES, ids=str)
@pytest.mark.parametrize("op", OPERATORS)
def test_tensors_give_what_arrays_give(op, dtype):
    x = np.random.default_rng(0).integers(0, 3, (4, 5, 6)).astype(dtype)
    function = getattr(tr, op)
    is_signed = op in ("sum", "prod") and dtype.kind == "u" and dtype.itemsize < 8
    views = [(tensor_of(x), x), (tensor_of(x).permute(2, 0, 1)[1::2], x.transpose(2, 0, 1)[1::2])]
    for axis in (None, 1, [0, 2], ()):
        for tensor, array in views:
            expected = function(array, axis)
            assert_tensor(function(tensor, axis), expected.astype(np.int64) if is_signed else expected)


@pytest.mark.parametrize("op", ["sum", "prod", "nansum", "nanprod"])
def test_totals_of_unsigned_integers_can_be_used(op):
    x = torch.tensor([200, 100], dtype=torch.uint8)
    expected = getattr(x, op.removeprefix("nan"))()
    torch.testing.assert_close(getattr(tr, op)(x) + 1, expected + 1)
    assert getattr(tr, op)(x, initial=-1) == (expected - 1 if op.endswith("sum") else -expected)
    assert getattr(tr, op)(x, dtype=torch.uint64).dtype == torch.uint64


@pytest.mark.parametrize("watcher", [contextlib.nullcontext, lambda: FlopCounterMode(display=False)])
@pytest.mark.parametrize("size", [3, 1 << 20])
def test_results_can_be_resized(watcher, size):
    x = torch.ones(2, size)
    with watcher():
        results = [tr.max(x), tr.max(x, 0), *tr.minmax(x, 0), tr.max(x.bfloat16(), 0), tr.max(x.cfloat(), 0)]
    for result in results:
        assert result.resize_(size + 1000)[0] == 1


def test_a_result_follows_the_inputs_order_and_not_the_default_device():
    x = torch.ones(3, 4, 5).permute(2, 1, 0)
    with torch.device("meta"):
        result = tr.sum(x, 1, dtype=torch.int16)
    assert (result.device, result.stride(), result[0, 0]) == (x.device, (1, 5), 4)


def test_only_a_result_made_in_inference_mode_is_an_inference_tensor():
    code = """
        import torch, tilereduce
        with torch.inference_mode():
            print(tilereduce.sum(torch.ones(2)).is_inference())
        print(tilereduce.sum(torch.ones(2)).is_inference())
    """
    assert run_python(code).split() == ["True", "False"]


def test_ml_dtypes_is_imported_only_for_bfloat16():
    code = """
        import sys, torch, tilereduce
        tilereduce.sum(torch.ones(2), dtype=torch.float16)
        print("ml_dtypes" in sys.modules, tilereduce.sum(torch.ones(2), dtype=torch.bfloat16).dtype)
    """
    assert run_python(code) == "False torch.bfloat16"


def test_empty_scalar_and_expanded_tensors():
    assert_tensor(tr.sum(torch.ones(0, 3), 0), np.float32([0, 0, 0]))
    assert_tensor(tr.sum(torch.ones(0, 3), 1), np.float32([]))
    assert_tensor(tr.sum(torch.tensor(2)), 2)
    assert_tensor(tr.sum(torch.tensor([1, 2]).expand(5, 2), 0), [5, 10])


def test_keywords_may_be_tensors_too():
    x = torch.arange(6.0).reshape(2, 3)
    assert_tensor(tr.sum(x, 1, torch.float64, where=x > 1, initial=torch.tensor(10.0)), [12.0, 22.0])
    assert tr.mean(x, dtype=torch.bfloat16).dtype == torch.bfloat16
    for out in (torch.empty(3), torch.empty(3, dtype=torch.int8), np.empty(3), x[1]):
        assert tr.sum(x, 0, out=out) is out
        assert out.tolist() == [3, 5, 7]


def test_the_input_is_not_copied():
    x = torch.ones(1000, 1000).T
    tr.sum(x[0])
    with torch.profiler.profile(profile_memory=True, acc_events=True) as profile:
        tracemalloc.start()
        tr.sum(x)
        numpy_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert numpy_bytes + sum(max(event.cpu_memory_usage, 0) for event in profile.events()) < x.nbytes / 100


def test_the_result_owns_its_memory_and_may_be_changed():
    result = tr.sum(torch.ones(3, 1000), 0)
    gc.collect()
    tr.sum(torch.zeros(3, 1000), 0)
    assert result.add_(1).tolist() == [4] * 1000


def test_pending_negation_and_conjugation():
    z = torch.tensor([1 + 2j, 3 + 4j])
    tr.sum(z)  # so that the quick route is open
    assert z.conj().is_conj()
    assert z.conj().imag.is_neg()
    assert tr.sum(z.conj()).item() == 4 - 6j
    assert tr.max(z.conj().imag).item() == -2
    with pytest.raises(ValueError, match="pending"):
        tr.sum(torch.ones(3, 2), 0, out=z.conj().imag)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_gradients_are_never_dropped():
    tr.sum(torch.ones(2))
    for x in (torch.ones(2, requires_grad=True), torch.nn.Parameter(torch.ones(2))):
        with pytest.raises(RuntimeError, match="detach"):
            tr.sum(x)
        with torch.no_grad():
            assert_tensor(tr.sum(x), np.float32(2))
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="detach"):
        tr.sum(forward_ad.make_dual(torch.ones(2), torch.ones(2)))
    for transform in (torch.func.grad, torch.func.jacfwd):
        with pytest.raises(RuntimeError, match="detach"):
            transform(tr.sum)(torch.ones(2, 2))


@pytest.mark.parametrize("transform", [torch.func.functionalize, torch.vmap])
@pytest.mark.parametrize("row", [0, 1])
def test_the_argument_of_a_transform_is_refused(transform, row):
    tr.sum(torch.ones(2))
    with pytest.raises(TypeError, match="concrete values"):
        transform(lambda x: tr.sum(x[row]))(torch.ones(2, 2, 3))


@pytest.mark.parametrize("transform", [torch.func.functionalize, torch.vmap, torch.func.jacrev])
def test_a_constant_may_be_reduced_inside_a_transform(transform):
    constant, x = torch.arange(4.0), torch.ones(2)
    torch.testing.assert_close(transform(lambda x: x * tr.sum(constant))(x), transform(lambda x: x * 6)(x))


class Summing(torch.nn.Module):
    def forward(self, x):
        return x + tr.sum(x)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "trace",
    [
        lambda x: make_fx(Summing())(x),
        lambda x: make_fx(Summing(), pre_dispatch=True)(x),
        lambda x: make_fx(Summing(), tracing_mode="symbolic")(x),
        lambda x: make_fx(lambda x: tr.sum(np.ones(3), where=x > 0))(x),
        lambda x: torch.export.export(Summing(), (x,), strict=False),
        lambda x: torch.jit._get_trace_graph(Summing(), (x,)),
    ],
)
def test_no_trace_freezes_a_result(trace):
    tr.sum(torch.ones(2))
    with pytest.raises(TypeError, match="cannot be traced"):
        trace(torch.ones(3))


def test_fake_tensors_are_refused():
    x = torch.ones(3)
    with FakeTensorMode(allow_non_fake_inputs=True), pytest.raises(TypeError, match="cannot be traced"):
        tr.sum(x)


@pytest.mark.filterwarnings("ignore")
def test_compiled_code_is_right_on_new_input():
    compiled = torch.compile(Summing(), backend="aot_eager")
    assert [compiled(torch.full((3,), value)).tolist() for value in (1.0, 2.0)] == [[4] * 3, [8] * 3]


def test_an_expanded_out_is_refused():
    with pytest.raises(ValueError, match="share memory"):
        tr.sum(torch.ones(3, 2), 0, out=torch.zeros(1).expand(2))


def test_autograd_notices_that_out_changed():
    saved = torch.ones(2)
    product = (torch.ones(2, requires_grad=True) * saved).sum()
    tr.sum(torch.ones(3, 2), 0, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def freed_row():
    row = torch.ones(2, 3)[1]
    row.untyped_storage().resize_(0)
    return row


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, device="meta"), "on meta"),
        (lambda: torch.eye(2).to_sparse(), "sparse"),
        (lambda: torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]), "nested"),
        (lambda: torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False])), "MaskedTensor"),
        (lambda: torch.ones(2).to(torch.float8_e5m2), "8-bit"),
        (freed_row, "no memory"),
        (lambda: torch._efficientzerotensor(2, 3)[1], "no memory"),
        (lambda: torch._to_functional_tensor(torch.ones(2, 3)[1]), "no memory"),
    ],
)
def test_tensors_that_cannot_be_read(make, message):
    tr.sum(torch.ones(2))
    with pytest.raises(TypeError, match=message):
        tr.sum(make())


def test_a_pytorch_without_the_exchange_table():
    code = """
        import torch, tilereduce
        del torch.Tensor.__dlpack_c_exchange_api__
        print(*(tilereduce.sum(torch.ones(2, 3, dtype=dtype)) for dtype in (torch.bfloat16, torch.uint8)))
    """
    assert run_python(code) == "tensor(6., dtype=torch.bfloat16) tensor(6)"


def test_a_versioned_capsule():
    x = torch.arange(6).reshape(2, 3).T
    assert_same(tr._core._view_capsule(x.__dlpack__(max_version=(1, 0))), x.numpy())


def test_flushing_subnormals_changes_no_result():
    x = np.full(1 << 20, 1e-45, np.float32)
    expected = tr.sum(x)
    torch.set_flush_denormal(True)
    try:
        actual = tr.sum(x)
    finally:
        torch.set_flush_denormal(False)
    assert expected > 0
    assert_same(actual, expected)
