"""The rules of the operators beyond the basic seven, a case at a time."""

import importlib
import math
import re
import warnings

import numpy as np
import pytest
from numpy import inf, nan

import tilereduce as tr
from checkout import ROOT
from support import BFLOAT16, FLOATS, NAN_FORMS, ORDERS, STATISTICS, assert_same, outputs, run_python

each_float = pytest.mark.parametrize("dtype", FLOATS, ids=str)
NIST = ROOT.parent / "shared/data/nist"


def test_cases_that_other_libraries_get_wrong():
    assert tr.std(np.tile(np.float32([100, -100]), (1_000_000, 1)), axis=0).tolist() == [0, 0]
    assert_same(tr.var(np.tile(np.float16([1, -1]), 50_000)), np.float16(1))
    assert tr.nanmean(np.full((300, 2), 300, np.float16), axis=0).tolist() == [300, 300]
    assert f"{tr.vector_norm(np.full(10_000_000, 0.1, np.float32)):.4f}" == "316.2278"
    assert tr.logsumexp([-inf] * 5) == -inf
    assert tr.nanargmax([nan, -inf]) == tr.nanargmin([nan, inf]) == 1


def test_an_index_past_32_bits():
    x = np.zeros(2**31 + 2, np.uint8)  # whose pages are never written, so they take no memory
    x[-1] = 1
    assert tr.argmax(x) == 2147483649


@pytest.mark.parametrize("name", ["Lew", "Lottery", "Mavro", "Michelso", "NumAcc1", "NumAcc2", "NumAcc3", "NumAcc4"])
def test_nist_reference_data(name):
    if not NIST.is_dir():
        pytest.skip("NIST's data sets are not here")
    header, data = re.split(r"Data: Y\s+-+\s", (NIST / f"{name}.dat").read_text())
    x = np.array(data.split(), float)
    mean, std = (float(re.search(rf"Sample {label}.*:\s+(\S+)", header)[1]) for label in ("Mean", "Standard"))

    def digits(value, certified):
        return -math.log10(max(abs(value / certified - 1), 1e-15))

    for op, keywords, certified in (("mean", {}, mean), ("std", {"ddof": 1}, std)):
        wanted = digits(getattr(np, op)(x, **keywords), certified) - 0.5
        assert wanted > 7
        for function in (getattr(tr, op), getattr(tr, "nan" + op)):
            assert digits(function(x, **keywords), certified) >= wanted
            assert digits(function(np.stack([x, x], 1), 0, **keywords)[0], certified) >= wanted


@pytest.mark.parametrize(
    ("op", "x", "keywords", "expected"),
    [
        ("argmax", [2**63 - 2, 2**63 - 1], {}, 1),
        ("argmax", np.uint8([0, 1, 2, 255, 3, 0]).view(bool), {}, 1),
        ("argmax", [inf, nan, nan], {}, 1),
        ("argmin", [-inf, nan, nan], {}, 1),
        ("argmax", [-0.0, 0.0], {}, 0),
        ("argmin", [0.0, -0.0], {}, 0),
        ("argmax", [-inf, -inf], {}, 0),
        ("argmax", np.array([7, 1, 7])[::-1], {}, 0),
        ("argmax", np.array([[0, 7], [7, 0]]).T, {}, 1),
        ("argmax", 5.0, {"axis": -1}, 0),
        ("argmax", [9, -inf], {"where": [False, True]}, 1),
        ("count_nonzero", [nan, inf, 5e-324, -0.0], {}, 3),
        ("count_nonzero", [], {}, 0),
        ("var", 1e9 + np.array([4, 7, 13, 16]), {}, 22.5),
        ("var", [1, inf], {}, nan),
        ("var", [1, 2], {"ddof": 0.5}, 1 / 3),
        ("var", [1, 2], {"correction": -2}, 0.125),
        ("var", [1, 2], {"ddof": 0.0, "correction": 1}, 0.5),
        ("var", [1, 3], {"mean": 0}, 5),
        ("var", [1, 3, nan], {"where": [True, True, False]}, 1),
        ("var", [1, inf, 3], {"where": [True, True, False]}, nan),
        ("nanvar", [1, nan, 3], {"mean": 0}, 5),
        ("nanvar", [1, nan, inf], {}, nan),
        ("std", [1e300, -1e300], {}, 1e300),
        ("vector_norm", [1e200, 1], {}, 1e200),
        ("vector_norm", [inf, nan], {}, nan),
        ("vector_norm", [inf, nan], {"ord": inf}, nan),
        ("vector_norm", np.int8([-128, 1]), {"ord": inf}, 128),
        ("vector_norm", [-(2**63)] * 2, {"ord": 1}, 2.0**64),
        ("vector_norm", [3, 4], {"ord": None}, 5),
        *(("vector_norm", [], {"ord": order}, 0) for order in ORDERS[:-1]),
        ("logsumexp", [], {}, -inf),
        ("logsumexp", [inf, -inf, 1], {}, inf),
        ("logsumexp", [inf, nan], {}, nan),
        ("nansum", [nan, nan], {}, 0),
        ("nansum", [nan, 1.9, 1.9], {"dtype": int}, 2),
        ("nanprod", [nan, nan], {}, 1),
        ("nanprod", [nan, 2.5], {"dtype": int}, 2),
        ("nanmean", [nan, inf, -inf], {}, nan),
        ("nanmean", [nan, inf], {}, inf),
        ("nanmax", [nan, nan], {"initial": 3}, 3),
        ("nanmax", [nan, -inf], {}, -inf),
        ("nanmin", [], {"initial": 3}, 3),
    ],
)
def test_values_that_draw_no_warning(op, x, keywords, expected):
    np.testing.assert_array_equal(getattr(tr, op)(x, **keywords), expected)


def test_rounded_values():
    assert tr.logsumexp([1000, 1000]) == pytest.approx(1000 + math.log(2), rel=1e-15)
    assert tr.vector_norm(np.float32([3e-30, 4e-30])) == pytest.approx(5e-30, rel=2e-7, abs=0)


@each_float
def test_mixed_zeros(dtype):
    for x in (np.array([0.0, -0.0], dtype), np.array([-0.0, 0.0], dtype)):
        gappy = np.append(x, dtype.type(nan))
        for low, high in (tr.minmax(x), (tr.nanmin(gappy), tr.nanmax(gappy))):
            assert_same(low, dtype.type(-0.0))
            assert_same(high, dtype.type(0.0))


@each_float
@pytest.mark.parametrize("length", [1, 7, 16, 67])
def test_a_nan_at_any_position(dtype, length):
    x = np.where(np.eye(length), nan, 1).astype(dtype)
    for axis in (0, 1):
        for op in ("var", "std", "vector_norm", "logsumexp", "minmax", "mean_var"):
            assert np.isnan(np.array(getattr(tr, op)(x, axis=axis), float)).all()
        assert tr.argmax(x, axis).tolist() == tr.argmin(x, axis).tolist() == list(range(length))
        assert tr.nansum(x, axis).tolist() == [length - 1] * length


@pytest.mark.parametrize(
    ("op", "x", "keywords", "expected", "message"),
    [
        ("var", [], {}, nan, "Degrees of freedom"),
        ("std", [], {"ddof": -1}, nan, "Degrees of freedom"),
        ("var", [1, 2], {"ddof": 2}, inf, "Degrees of freedom"),
        ("std", [1, 1], {"ddof": 3}, nan, "Degrees of freedom"),
        ("var", [1, 2, 3], {"ddof": 2, "where": [True, True, False]}, inf, "Degrees of freedom"),
        ("nanvar", [1.0, 2.0], {"ddof": 2}, nan, "Degrees of freedom"),
        ("nanstd", [nan], {}, nan, "Degrees of freedom"),
        ("mean_var", [], {}, [nan, nan], "Degrees of freedom"),
        ("nanmean", [], {}, nan, "Mean of empty slice"),
        ("nanmean", [nan, 1], {"where": [True, False]}, nan, "Mean of empty slice"),
        ("nanmax", [nan], {}, nan, "All-NaN slice"),
        # The first NaN of these results comes from infinities, and the second from a lack of elements.
        ("nanmean", [[inf, -inf], [nan, nan]], {"axis": 1}, [nan, nan], "Mean of empty slice"),
        ("var", [[inf, 1], [1, 1]], {"axis": 1, "where": [[True], [False]]}, [nan, nan], "Degrees of freedom"),
    ],
)
def test_too_few_elements_warn_once(op, x, keywords, expected, message):
    with pytest.warns(RuntimeWarning, match=message) as caught:
        np.testing.assert_array_equal(getattr(tr, op)(x, **keywords), expected)
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning):
        getattr(tr, op)(x, **keywords)


@pytest.mark.parametrize(
    ("op", "x", "keywords", "error", "message"),
    [
        ("argmax", [], {}, ValueError, "empty sequence"),
        ("nanargmin", np.ones((0, 0)), {"axis": 0}, ValueError, "argmin of an empty sequence"),
        ("nanargmax", [[1, 2], [nan, nan]], {"axis": 1}, ValueError, "All-NaN slice"),
        ("argmin", [[1], [2]], {"axis": 1, "where": [[True], [False]]}, ValueError, "no element"),
        ("nanmax", [], {}, ValueError, "size 0"),
        ("nanmax", [1.0], {"where": [True]}, ValueError, "initial"),
        ("minmax", [], {}, ValueError, "size 0"),
        ("vector_norm", [], {"ord": -inf}, ValueError, "no elements"),
        ("vector_norm", [1], {"ord": -inf, "where": [False]}, ValueError, "no elements"),
        ("vector_norm", [1], {"ord": "fro"}, TypeError, "ord must be a real number, not 'fro'"),
        ("var", [1], {"ddof": "1"}, TypeError, "ddof must be a real number, not '1'"),
        ("var", [1], {"ddof": 1, "correction": 1}, ValueError, "ddof and correction"),
        ("var", [1], {"correction": nan}, ValueError, "correction cannot be NaN"),
        ("var", 1.0, {"axis": 0}, np.exceptions.AxisError, "axis 0"),
        ("var", [1, 2], {"mean": [1, 2, 3]}, ValueError, "broadcast"),
        ("std", [1], {"out": np.zeros((), int)}, TypeError, "int64"),
        ("argmax", [1], {"out": np.zeros((), float)}, TypeError, "float64"),
        ("argmax", [1], {"out": np.zeros((), np.uint64)}, TypeError, "uint64"),
        ("nanmean", np.ones(1, BFLOAT16), {"dtype": int}, TypeError, "needs a float dtype"),
        ("minmax", [1], {"where": [True]}, TypeError, "'where'"),
        ("mean_var", [1], {"out": np.zeros(())}, TypeError, "'out'"),
        ("logsumexp", [1], {"dtype": float}, TypeError, "'dtype'"),
    ],
)
def test_refusals(op, x, keywords, error, message):
    with pytest.raises(error, match=message):
        getattr(tr, op)(x, **keywords)


def test_an_index_goes_into_a_narrower_out_and_a_failure_leaves_it():
    assert tr.argmax([[1, 2], [4, 3]], 1, np.zeros(2, np.int32)).tolist() == [1, 0]
    out = np.full(2, 7)
    with pytest.raises(ValueError, match="All-NaN"):
        tr.nanargmax([[1, 2], [nan, nan]], 1, out)
    assert out.tolist() == [7, 7]


@pytest.mark.parametrize("op", ["var", "nanstd"])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("mean_shape", [(), (4,), (3, 1, 1), (3, 1, 4), (3, 5, 4), (5, 1)])
def test_given_means(op, keepdims, mean_shape):
    rng = np.random.default_rng(0)
    x, mean = np.asfortranarray(rng.standard_normal((3, 5, 4))), rng.standard_normal(mean_shape)
    ours, numpys = (getattr(module, op)(x, 1, keepdims=keepdims, mean=mean) for module in (tr, np))
    np.testing.assert_allclose(ours, numpys, 1e-14, strict=True)


def test_the_type_of_a_given_mean():
    x = np.float32([2**24, 2**24 + 2])
    assert_same(tr.var(x, mean=np.float64(2**24 + 1)), np.float64(1))
    assert_same(tr.var(x, mean=2**24), np.float32(2))
    assert_same(tr.var(np.uint8([1, 3]), mean=np.uint8(4)), np.float64(5))
    both = np.array([[2.0]])
    assert tr.var([[1, 5]], 1, out=both, keepdims=True, mean=both).tolist() == [[5]]


def test_a_wider_out_widens_the_work():
    assert tr.var(np.float32([2**24, 2**24 + 2]), out=np.zeros(())) == 1


@pytest.mark.parametrize("op", [op for op in STATISTICS if hasattr(np, op) and op.endswith(("max", "min", "prod"))])
def test_ordering_and_multiplying_complex_numbers_go_to_numpy(op):
    x = np.array([[1 + 2j, complex(nan, 1)], [3j, 2]], np.complex64)
    assert_same(getattr(tr, op)(x, axis=1), getattr(np, op)(x, axis=1))


def test_other_calls_that_go_to_numpy():
    x = np.array([[1, 2], [4, 8]], np.longdouble)
    assert_same(tr.var([1, 2, 6], dtype=int), np.var([1, 2, 6], dtype=int))
    assert_same(tr.vector_norm(x, ord=3), np.linalg.vector_norm(x, ord=3))
    assert_same(tr.logsumexp(x), np.logaddexp.reduce(x, axis=None))
    assert np.array(tr.minmax(x, 0)).tolist() == [[1, 2], [4, 8]]
    assert np.array(tr.mean_var(x, 1, ddof=1)).tolist() == [[1.5, 6], [0.5, 8]]


@pytest.mark.parametrize("op", [op for op in STATISTICS if op not in NAN_FORMS and "arg" not in op])
def test_a_masked_array_keeps_its_mask(op):
    x = np.ma.array([[1.0, 3, 99], [5, 6, 7]], mask=[[0, 0, 1], [1, 1, 1]])
    function = getattr(tr, op)
    for masked, plain in zip(outputs(function(x, axis=1)), outputs(function([1.0, 3])), strict=True):
        assert masked.tolist() == [plain, None]
    assert outputs(function(x[1]))[0] is np.ma.masked


@pytest.mark.parametrize(
    ("op", "values", "keywords"),
    [
        ("count_nonzero", ["a", "", "c"], {}),
        ("vector_norm", np.longdouble([3, 4, 1]), {}),
        ("vector_norm", [3j, 4, 1], {}),
        ("vector_norm", [3.0, 4, 1], {"ord": 3}),
        ("vector_norm", [3, 4, 1], {"ord": -1}),
    ],
)
def test_masks_hold_beyond_the_engines_own_operators(op, values, keywords):
    function = getattr(tr, op)
    expected = function(values[:2], **keywords)
    assert function(values, where=[True, True, False], **keywords) == expected
    assert function(np.ma.array(values, mask=[0, 0, 1]), **keywords) == expected


@pytest.mark.parametrize("op", STATISTICS)
@pytest.mark.parametrize("axis", [None, 1])
@pytest.mark.parametrize("framework", ["torch", "jax.numpy"])
def test_tensors_give_tensors(framework, op, axis):
    x = np.float32([[1, 5, 2], [7, 3, 4]])
    tensor = importlib.import_module(framework).asarray(x)
    function = getattr(tr, op)
    for actual, expected in zip(outputs(function(tensor, axis=axis)), outputs(function(x, axis=axis)), strict=True):
        assert type(actual) is type(tensor)
        assert actual.tolist() == expected.tolist()


@pytest.mark.parametrize("framework", ["torch", "jax.numpy"])
def test_a_tensor_of_means(framework):
    x = importlib.import_module(framework).asarray(np.float32([[1, 5], [7, 3]]))
    assert tr.var(x, 1, mean=tr.mean(x, 1, keepdims=True)).tolist() == [4, 4]


@pytest.mark.slow
@pytest.mark.parametrize("op", STATISTICS)
def test_no_temporary_is_as_large_as_a_hundredth_of_the_input(op):
    code = f"""
        import re, warnings, numpy as np, tilereduce
        def kib(name):
            return int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
        warnings.simplefilter("ignore")
        x = np.ones(2**28, np.float32)
        x[: 2**15 : 3 if "arg" in "{op}" else 1] = np.nan
        worst = 0
        matrices = [((rows, -1), axis) for rows in (4, 2**14, 2**26) for axis in (0, 1)]
        for shape, axis in [(-1, 0), ((64, 64, -1), (0, 2)), *matrices]:
            open("/proc/self/clear_refs", "w").write("5")
            before = kib("VmRSS")
            result = tilereduce.{op}(x.reshape(shape), axis=axis)
            nbytes = sum(part.nbytes for part in result) if isinstance(result, tuple) else result.nbytes
            worst = max(worst, (kib("VmHWM") - before) * 1024 - nbytes)
            del result
        print(worst / x.nbytes)
    """
    print(share := float(run_python(code)))
    assert share < 0.01
