"""The ONNX package's own node tests."""

import importlib

import numpy as np
import pytest

import tilereduce

onnx = pytest.importorskip("onnx")
OPERATORS = {"ReduceSum": "sum", "ReduceMean": "mean", "ReduceMax": "max", "ReduceMin": "min", "ReduceProd": "prod"}
OPERATORS |= {"ReduceL1": "vector_norm", "ReduceL2": "vector_norm", "ReduceSumSquare": "vector_norm"}
OPERATORS |= {"ReduceLogSum": "sum", "ReduceLogSumExp": "logsumexp", "ArgMax": "argmax", "ArgMin": "argmin"}
MODULES = {"ReduceLogSum": "reduce_log_sum", "ReduceLogSumExp": "reduce_log_sum_exp"}
AFTERWARDS = {"ReduceSumSquare": np.square, "ReduceLogSum": np.log}


@np.errstate(divide="ignore")  # their way to make an infinity
def node_cases():
    # Importing a module registers its cases. collect_testcases would take many seconds to import every operator's.
    package = importlib.import_module("onnx.backend.test.case.node")
    for name in OPERATORS:
        importlib.import_module(f"{package.__name__}.{MODULES.get(name, name.lower())}")
    cases = [case for case in package._NodeTestCases if "_expanded" not in case.name]  # those use other operators
    assert {case.model.graph.node[0].op_type for case in cases} == set(OPERATORS)
    return cases


def run_arg_node(op, data, axis=0, keepdims=1, select_last_index=0):
    if select_last_index:
        return data.shape[axis] - 1 - run_arg_node(op, np.flip(data, axis), axis, keepdims)
    return getattr(tilereduce, op)(data, axis, keepdims=keepdims)


@np.errstate(divide="ignore")  # the logarithm of an empty sum
def run_node(node, data, axes=()):
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    axes = tuple(attributes.get("axes", axes))
    keywords = {"axis": axes if axes or attributes.get("noop_with_empty_axes") else None}
    op = OPERATORS[node.op_type]
    if op.startswith("arg"):
        return run_arg_node(op, data, **attributes)
    if op == "vector_norm":
        keywords["ord"] = 1 if node.op_type == "ReduceL1" else 2
    elif op == "logsumexp":
        pass
    elif op not in ("max", "min"):
        keywords["dtype"] = data.dtype
    elif data.dtype == bool:
        op = {"max": "any", "min": "all"}[op]
    elif data.dtype.kind == "f":
        keywords["initial"] = -np.inf if op == "max" else np.inf
    else:
        keywords["initial"] = np.iinfo(data.dtype).min if op == "max" else np.iinfo(data.dtype).max
    result = getattr(tilereduce, op)(data, keepdims=attributes.get("keepdims", 1), **keywords)
    return AFTERWARDS.get(node.op_type, np.asarray)(result)


@pytest.mark.parametrize("case", node_cases(), ids=lambda case: case.name)
def test_node(case):
    (node,) = case.model.graph.node
    ((inputs, (expected,)),) = case.data_sets
    np.testing.assert_allclose(run_node(node, *inputs), expected, case.rtol, case.atol, strict=True)
