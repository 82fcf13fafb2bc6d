"""Schedules, explanations and traces."""

import json
import threading
from collections import Counter

import numpy as np
import pytest

import tilereduce
from support import OPERATORS, STATISTICS

X = np.random.default_rng(1).standard_normal((3000, 500), np.float32)


@pytest.fixture(autouse=True)
def three_threads():
    tilereduce.set_num_threads(3)
    yield
    tilereduce.set_num_threads(0)
    tilereduce.set_schedule(None)


def count(trace, activity):
    return sum(event.activity == activity for event in trace.events())


@pytest.mark.parametrize("name", ["block", "cyclic", "dynamic", "steal"])
def test_a_schedule_is_used_and_changes_no_bit(name):
    expected = tilereduce.sum(X, axis=0)
    tilereduce.set_schedule(name)
    assert tilereduce.get_schedule() == tilereduce.explain(X).schedule == name
    with tilereduce.Trace() as trace:
        assert tilereduce.sum(X, axis=0).tobytes() == expected.tobytes()
    owners = [event.owner for event in trace.events() if event.activity == "reduce"]
    if name != "dynamic":
        in_turn = [task % 3 for task in range(len(owners))]
        assert owners == (in_turn if name == "cyclic" else sorted(in_turn))


def test_a_bad_schedule_leaves_the_last():
    tilereduce.set_schedule("Block")
    with pytest.raises(ValueError, match="'guided' is not a schedule"):
        tilereduce.set_schedule("guided")
    assert tilereduce.get_schedule() == "block"


@pytest.mark.parametrize("op", [*OPERATORS, *STATISTICS])
@pytest.mark.parametrize("x", [X, X.T, X[::-1, ::2], X.astype(">f8"), X > 0], ids=lambda _: "")
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_explain_describes_the_real_call(op, x, axis):
    x = np.sign(x) if op.endswith("prod") and x.dtype != bool else x  # a rescue would run the tasks again
    plan = tilereduce.explain(x, op, axis)
    with tilereduce.Trace() as trace:
        getattr(tilereduce, op)(x, axis=axis)
    tasks = [event for event in trace.events() if event.task >= 0]
    if op.startswith("nan") and len(tasks) > plan.tasks + plan.combine_tasks:
        assert tasks.pop().task == 0  # the search of the result for slices to warn of
    assert Counter(task.activity for task in tasks) == Counter(reduce=plan.tasks, combine=plan.combine_tasks)
    assert f" of {x.dtype.name} {x.shape} over" in str(plan)


def test_explain_takes_the_operators_keywords():
    assert tilereduce.explain(X, tilereduce.sum, where=X > 0).kernel == "masked_sum_f32"
    assert tilereduce.explain(X, np.sum, dtype=np.int64).kernel != tilereduce.explain(X).kernel
    assert "(3000, 250, 2) over axis 0" in str(tilereduce.explain(X.view(np.complex64), "sum", 0))
    out = np.zeros(500)
    tilereduce.explain(X, "sum", 0, out=out)
    assert not out.any()


def test_explain_needs_neither_the_memory_nor_the_cores():
    imaginary = np.lib.stride_tricks.as_strided(np.zeros(1, np.float32), (10**12, 1000), (4000, 4))
    plan = tilereduce.explain(imaginary, "sum", 1, cores=256)
    assert (plan.template, plan.threads) == ("Base", 256)


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "words"),
    [
        ((X, "median"), {}, ValueError, "'median' is not an operator; choose from sum, mean"),
        ((X, 0), {}, TypeError, "op must be an operator"),
        ((X, "sum", 2), {}, np.exceptions.AxisError, "axis 2"),
        ((X, "max"), {"dtype": float}, TypeError, "unexpected keyword argument 'dtype'"),
        ((X,), {"cores": -1}, ValueError, "-1"),
        ((np.ma.array([1.0]),), {}, TypeError, "this call of sum has no plan"),
        ((np.ones(3, object), "max"), {}, TypeError, "this call of max has no plan"),
    ],
)
def test_explain_refuses(arguments, keywords, error, words):
    with pytest.raises(error, match=words):
        tilereduce.explain(*arguments, **keywords)


def test_the_forms_of_a_trace_agree(tmp_path):
    with tilereduce.Trace() as trace:
        tilereduce.sum(X, axis=1)
        tilereduce.max(X)
    trace.save(tmp_path / "t.json")
    saved = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert [(e["tid"] - 1, round(e["ts"] * 1000), round(e["dur"] * 1000)) for e in saved if e["ph"] == "X"] == [
        (e.worker, e.start_ns, e.end_ns - e.start_ns) for e in trace.events()
    ]
    assert sum(e["name"] == "thread_name" for e in saved) == 3
    rows = trace.timeline(72).splitlines()[1:4]
    assert {len(row) for row in rows} == {72}
    assert sum(int(row.split()[-2]) for row in rows) == count(trace, "reduce") + count(trace, "combine")
    assert "3 phases" in str(trace)


def test_a_trace_ends_with_its_block_and_sees_one_thread():
    trace = tilereduce.Trace()
    with pytest.raises(RuntimeError, match="only after"), trace:
        trace.events()
    with trace:
        with pytest.raises(ValueError, match="already recording"):
            tilereduce.Trace().__enter__()
        other = threading.Thread(target=tilereduce.sum, args=(X,))
        other.start()
        other.join()
    tilereduce.sum(X)
    assert trace.events() == []
