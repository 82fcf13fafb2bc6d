"""NumPy's and xarray's tests of what is served, and scikit-learn's of preprocessing, with the switch on."""

import pytest

from foreign_suites import run_suite

pytestmark = pytest.mark.slow

# By module: the classes and functions that test a reduction, or all of them.
NUMPY_TESTS = {
    "numpy._core.tests.test_multiarray": "TestStats TestArgmaxArgminCommon TestArgmax TestArgmin TestMinMax TestBool",
    "numpy._core.tests.test_numeric": "TestNonarrayArgs TestBoolArray TestNonzero TestStdVar"
    " TestStdVarComplex TestKeepdims",
    "numpy._core.tests.test_ufunc": "TestUfunc",
    "numpy.lib.tests.test_function_base": "TestAny TestAll TestAverage TestAmax TestAmin TestPtp TestCumsum TestProd"
    " TestPercentile TestQuantile TestMedian test_any_and_all_result_dtype",
    "numpy.linalg.tests.test_linalg": "test_vector_norm test_vector_norm_empty",
    "numpy.lib.tests.test_nanfunctions": "",
    "numpy._core.tests.test_memmap": "",
    "numpy.ma.tests.test_extras": "",
}
# docs/accelerate.md lists these.
NUMPY_DIFFERENCES = {
    f"test_nanfunctions.TestNanFunctions_Median.test_allnans[{dtype}-{axis}]": "counts a warning for each slice"
    for dtype in "efd"
    for axis in (0, 1)
}
SCIKIT_LEARN_DIFFERENCES = {
    "test_data.test_standard_scaler_numerical_stability": "expects the warning that a rounding error of NumPy's draws",
}

XARRAY_TESTS = {
    "xarray.tests.test_dataarray": "TestDataArray TestReduce1D TestReduce2D TestReduce3D TestReduceND",
    "xarray.tests.test_dataset": "TestDataset",
    "xarray.tests.test_variable": "TestVariable TestVariableWithDask",
    **{f"xarray.tests.test_{name}": "" for name in ("duck_array_ops", "groupby", "rolling", "coarsen", "weighted")},
}
# docs/xarray.md lists these.
XARRAY_DIFFERENCES = {
    "test_groupby.TestDataArrayGroupBy.test_groupby_reduce_keep_attrs[*]": "wants the same bits from mean and np.mean",
    "test_variable.TestVariable.test_reduce_use_bottleneck[bottleneck]": "checks that Bottleneck is called",
}
# xarray's tests that fail with the switch off too: two groups that need pyarrow, and, with Bottleneck 1.6.1, about
# half of one rolling test's bool and int8 cases.
XARRAY_LEFT_OUT = (
    "not test_to_dask_dataframe and not test_repr"
    " and not (test_rolling_bottleneck_dask_dtype_matches_numpy and not int64)"
)


def selection(tests):
    return [f"{module}::{name}" if name else module for module, names in tests.items() for name in names.split(" ")]


def test_numpy():
    run_suite(selection(NUMPY_TESTS), NUMPY_DIFFERENCES, "-W", "error::RuntimeWarning")


def test_xarray():
    run_suite(selection(XARRAY_TESTS), XARRAY_DIFFERENCES, "-k", XARRAY_LEFT_OUT)


def test_scikit_learn():
    run_suite(["sklearn.preprocessing"], SCIKIT_LEARN_DIFFERENCES)
