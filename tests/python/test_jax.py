import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tilereduce as tr
from support import COMPLEXES, OPERATORS, REALS, assert_same, run_python


def assert_jax(actual, expected):
    assert isinstance(actual, jax.Array)
    assert_same(np.asarray(actual), np.asarray(expected))


@pytest.mark.parametrize("dtype", REALS + COMPLEXES, ids=str)
def test_jax_arrays_give_what_numpy_arrays_give(dtype):
    x = np.random.default_rng(0).integers(0, 3, (4, 5, 6)).astype(dtype)
    with jax.enable_x64(True):
        for function in (getattr(tr, op) for op in OPERATORS):
            for axis in (None, (0, 2)):
                assert_jax(function(jax.device_put(x), axis), function(x, axis))


def test_keywords_and_large_or_empty_results():
    x = jnp.ones((3, 100_000))
    assert_jax(tr.sum(x, 0, jnp.float16, where=x > 0), np.full(100_000, 3, np.float16))
    assert_jax(tr.sum(jnp.ones((0, 2)), 0), np.float32([0, 0]))
    assert_jax(tr.sum(jnp.ones((0, 2)), 1), np.float32([]))
    with pytest.raises(TypeError, match="immutable"):
        tr.sum(x, 1, out=jnp.ones(3))


def test_a_pending_computation_is_waited_for():
    x = jnp.ones((700, 700))
    assert_jax(tr.min(x @ x), np.float32(700))


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float32])
def test_the_input_is_not_copied(dtype):
    x = jnp.ones((10, 10), dtype)
    assert tr._glue.view_tensor(x).ctypes.data == x.unsafe_buffer_pointer()


def test_64_bit_results_are_never_narrowed_silently():
    big = jnp.array([2**31 - 1, 1])
    assert_jax(tr.sum(jnp.array([1, 2])), np.int32(3))
    assert_jax(tr.mean(big, dtype=np.float32), np.float32(2**30))
    with pytest.raises(OverflowError, match=r"2147483648.*jax_enable_x64"):
        tr.sum(big)
    with pytest.raises(TypeError, match=r"float64.*jax_enable_x64"):
        tr.mean(big, dtype=np.float64)
    with pytest.raises(TypeError, match="complex128"):
        tr.sum(jnp.ones(2, jnp.complex64), dtype=np.complex128)


@pytest.mark.parametrize("op", ["mean", "var", "nanstd", "vector_norm", "logsumexp"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32])
def test_statistics_of_integers_are_float32_as_in_jax(op, dtype):
    x = np.array([0, 1, 5], dtype)
    assert_jax(getattr(tr, op)(jnp.asarray(x)), np.float32(getattr(tr, op)(x)))


def test_results_are_jax_arrays_without_jit():
    with jax.disable_jit():
        assert_jax(tr.sum(jnp.ones((3, 2)), 0), np.float32([3, 3]))


@pytest.mark.parametrize("transform", [jax.jit, jax.grad, jax.vmap])
def test_tracers_are_refused(transform):
    with pytest.raises(TypeError, match="concrete values"):
        transform(lambda x: tr.sum(x))(jnp.ones((2, 2)))


def test_the_result_stays_on_the_inputs_device():
    code = """
        import jax, numpy as np, tilereduce
        print(tilereduce.sum(jax.device_put(np.ones(3), jax.devices()[1])).device.id)
    """
    assert run_python(code, env=os.environ | {"JAX_NUM_CPU_DEVICES": "2"}) == "1"
