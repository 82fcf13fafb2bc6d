"""Options as people type them, and what bad usage is told."""

import os
import re

import numpy as np
import pytest
from command_line import MATRIX, npy, on_terminal, printed, refusal, result


@pytest.mark.parametrize(
    "shape",
    [
        *["2x3", "2X3", "2 x 3", "2*3", "2\u00d73", "2,3", "2, 3", "2 3", " 2,3,\r\n", "2;3", "+2,\u22121"],
        *["(2, 3)", "[2 3]", "{2,3}", "torch.Size([2, 3])", "\uff082\uff0c3\uff09", "2,\u00a03"],
    ],
)
def test_shapes(shape):
    assert printed("sum", "--dtype=f32", "--shape", shape, "-a", "1", input=MATRIX.tobytes()) == "[3.0, 12.0]"


@pytest.mark.parametrize(
    "arguments",
    [
        ["x.npy", "--axes", "-1"],
        ["--axes=1", "x.npy"],
        ["--axis", "(1,)", "x.npy"],
        ["--dim", "[-1]", "--", "x.npy"],
        ["-a-1", "x.npy", "-j", " 1_0 "],
        ["-a1", "x.npy", "--dtype", "float32", "--shape", "2x-1"],
    ],
)
def test_axes(arguments):
    assert printed("sum", *arguments) == "[3.0, 12.0]"


def test_every_axis_by_name():
    assert printed("sum", "x.npy", "--axes", "All") == "15.0"


@pytest.mark.parametrize(
    ("dtype", "spellings"),
    [
        ("float16", ["fp16", "Float16", "FP16", "half", "f16", "<f2", "torch.float16", "ge::DT_FLOAT16", " np.half "]),
        ("float32", ["single", "f4", "float32_t", "torch.float", "DT_FLOAT"]),
        ("float64", ["double", "<f8", "f8"]),
        ("int8", ["int8_t", "i1", "|i1"]),
        ("int64", ["i64", "<i8", "torch.long"]),
        ("uint8", ["UInt8", "numpy.uint8"]),
        ("bool", ["Boolean", "np.bool_"]),
    ],
)
def test_types(dtype, spellings):
    x = MATRIX.astype(dtype)
    for spelling in spellings:
        got = result("max", "--dtype", spelling, "--shape", "6", input=x.tobytes())
        np.testing.assert_array_equal(got, x.max(), strict=True)


@pytest.mark.parametrize(("op", "value"), [("SUM", 15), ("ReduceSum", 15), ("reduce_max", 5), ("avg", 2.5)])
def test_operators(op, value):
    assert result(op, "x.npy") == value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--axes", "2"], "axis 2 is out of range for rank 2"),
        (["--axes", "1,-1"], "axis 1 is named twice"),
        (["--axes", "4294967296"], "axis 4294967296 is out of range"),
        (["--axes", "9" * 30], "too large"),
        (["--axes", "0," * 65], "more than 64"),
        (["--axes", "None"], "ambiguous"),
        (["--axes", "0", "1"], "without spaces"),
        (["--axes", "0", "--axis", "1"], "given twice"),
        (["--axes"], "--axes needs a value"),
        (["--axes", "--keepdims"], "--axes needs a value"),
        *[(["--axes", text], f"'{text}' is not a list") for text in ["", "0-1", "0,,1", "(0", "(0]", "1.0", "1x", "a"]],
        (["--keepdims=1"], "takes no value"),
        (["--bogus"], "unknown option '--bogus'"),
        (["-kz"], "unknown option '-kz'"),
        (["y.npy"], "unexpected argument 'y.npy'"),
        (["--threads", "0"], "0 is not between 1 and 1024"),
        (["--threads", str(2**64 + 1)], "is not between"),
        (["--threads", "2.5"], "'2.5' is not a whole number"),
        (["--threads", "\x1b[2J\n"], r"'\x1b[2J\x0a'"),
        (["--dtype", "float"], "float32 or float64"),
        (["--dtype", "u8"], "uint8 or uint64"),
        (["--dtype", "complex64"], "'complex64' is not a supported type; choose from bool, int8"),
        (["--shape", "2,-3"], "size -3"),
        (["--shape", "-1,-1"], "only one"),
        (["--shape", "1,024"], "thousands"),
        (["--shape", "2,500 x 3"], "thousands"),
    ],
)
def test_bad_usage(options, message):
    assert message in refusal(2, "sum", "x.npy", *options)


def test_operator_comes_first():
    assert "no operator" in refusal(2)
    assert "'x.npy' is not an operator; start with one of sum, mean" in refusal(2, "x.npy", "sum")


def test_raw_data_needs_both_options():
    assert "needs --shape" in refusal(2, "sum", "--dtype", "f32", input=MATRIX.tobytes())
    assert "needs --dtype" in refusal(2, "sum", "--shape", "6", input=MATRIX.tobytes())


@pytest.mark.parametrize(("arguments", "message"), [([], "no input"), (["x.npy", "-o", "-"], "not for a terminal")])
def test_terminal_is_no_file(arguments, message):
    status, shown = on_terminal("sum", *arguments)
    assert status == 2
    assert message in shown


@pytest.mark.parametrize("variable", ["TILEREDUCE_ISA", "TILEREDUCE_NUM_THREADS"])
def test_bad_environment(variable):
    assert "plenty" in refusal(1, "sum", "x.npy", env=os.environ | {variable: "plenty"})


def test_help_lists_working_operators():
    text = printed("--help")
    assert text.startswith(printed("sum", "-h"))
    assert max(map(len, text.splitlines())) <= 80
    operators = re.findall(r"\w+", re.search("Operators: (.*?)\n\n", text, re.DOTALL)[1])
    assert {"prod", "nanargmin", "nanpercentile", "cumsum"} <= set(operators)
    for op in operators:
        q = ["-q", "1"] * op.endswith(("quantile", "percentile"))
        assert np.isfinite(result(op, *q, input=npy(MATRIX))).all()
