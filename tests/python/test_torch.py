import gc
import tracemalloc

import numpy as np
import pytest

import tilereduce as tr
from support import BFLOAT16, COMPLEXES, OPERATORS, REALS, assert_same, run_python

torch = pytest.importorskip("torch")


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
    for axis in (None, 1, [0, 2], ()):
        assert_tensor(function(tensor_of(x), axis), function(x, axis))
        assert_tensor(function(tensor_of(x).permute(2, 0, 1)[1::2], axis), function(x.transpose(2, 0, 1)[1::2], axis))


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
    for transform in (torch.func.grad, torch.func.jacfwd, torch.vmap, torch.func.functionalize):
        with pytest.raises((RuntimeError, TypeError, BufferError)):
            transform(tr.sum)(torch.ones(2, 2))


def test_an_expanded_out_is_refused():
    with pytest.raises(ValueError, match="share memory"):
        tr.sum(torch.ones(3, 2), 0, out=torch.zeros(1).expand(2))


def test_autograd_notices_that_out_changed():
    saved = torch.ones(2)
    product = (torch.ones(2, requires_grad=True) * saved).sum()
    tr.sum(torch.ones(3, 2), 0, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, device="meta"), "on meta"),
        (lambda: torch.eye(2).to_sparse(), "sparse"),
        (lambda: torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]), "nested"),
        (lambda: torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False])), "MaskedTensor"),
        (lambda: torch.ones(2).to(torch.float8_e5m2), "8-bit"),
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
        print(*(tilereduce.sum(torch.ones(2, 3, dtype=dtype)) for dtype in (torch.bfloat16, torch.int8)))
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
