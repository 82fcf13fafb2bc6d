"""Types, layouts and comparisons that the tests share."""

import subprocess
import sys
import textwrap

import ml_dtypes
import numpy as np

import tilereduce
from tilereduce import _tables

# A new row in the library's tables joins these lists, and so is tested. OPERATORS are the plain ones.
OPERATORS = [op.name for op in _tables.OPERATORS.values() if op.on_ascend and not op.indexes]
STATISTICS = [name for name in _tables.OPERATORS if name not in OPERATORS]
NAN_FORMS = [op.name for op in _tables.NAN_FORMS.values()]
ORDERS = [0, 1, 2, np.inf, -np.inf]
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [row.load() for row in _tables.ELEMENT_TYPES.values() if row.kind in "iu"]
FLOATS = [row.load() for row in _tables.ELEMENT_TYPES.values() if row.kind == "f"]
REALS = [np.dtype(bool), *INTEGERS, *FLOATS]
COMPLEXES = [np.dtype("c8"), np.dtype("c16")]


def is_available(isa):
    try:
        tilereduce.set_isa(isa)
    except ValueError:
        return False
    tilereduce.set_isa(None)
    return True


ISAS = ["portable", "avx2", "avx512", "neon"]
AVAILABLE_ISAS = list(filter(is_available, ISAS))


def assert_same(actual, expected):
    """The same kind of object, type, shape and bits, apart from which NaN it is."""
    assert type(actual) is type(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype in COMPLEXES:
        assert_same(actual.real, expected.real)
        assert_same(actual.imag, expected.imag)
    elif expected.dtype in FLOATS:
        actual, expected = (np.asarray(a).astype(np.float64) for a in (actual, expected))
        np.testing.assert_array_equal(actual, expected)
        np.testing.assert_array_equal(np.signbit(actual[actual == 0]), np.signbit(expected[expected == 0]))
    else:
        np.testing.assert_array_equal(actual, expected)


def outputs(result):
    return result if isinstance(result, tuple) else (result,)


def scatter(values, rng):
    """The same values in a random layout: transposed, stepped, reversed, padded, unaligned or byte-swapped."""
    dtype = values.dtype
    if dtype != BFLOAT16 and rng.random() < 0.15:
        dtype = dtype.newbyteorder()
    strides = [0] * values.ndim
    offset = int(rng.choice([0, 0, 1, dtype.itemsize]))
    start = offset
    extent = dtype.itemsize + int(rng.random() < 0.1)
    order = rng.permutation(values.ndim) if rng.random() < 0.5 else range(values.ndim)[::-1]
    for axis in order:
        size = max(values.shape[axis], 1)
        step = extent * int(rng.choice([1, 1, 1, 1, 2]))
        backwards = rng.random() < 0.2
        strides[axis] = -step if backwards else step
        start += step * (size - 1) * backwards
        extent = step * (size + int(rng.choice([0, 0, 0, 1])))
    # The gaps hold NaNs, -1 or true, which would show in a result.
    view = np.ndarray(values.shape, dtype, np.full(offset + extent, 0xFF, np.uint8), start, strides)
    view[...] = values
    return view


def run_python(code, python=sys.executable, **options):
    """Run code in a fresh interpreter and return what it prints."""
    done = subprocess.run([python, "-c", textwrap.dedent(code)], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
