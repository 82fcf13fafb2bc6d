"""The benchmark's cases, checks and reports. Nothing here depends on a time."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import tilereduce
from checkout import ROOT
from race.cases import KIB, MIB, Case, fresh_cases, listed_cases, realistic_cases, recast
from race.contenders import LIMIT, OURS, Settings
from race.data import Reference, make_input, sample_answer
from race.families import FAMILIES
from race.heat import Heat, run_heat
from race.isa import describe_forcing, environment_for
from race.results import Results, markdown, summary
from race.sweep import GRIDS, LAYOUTS
from race.worker import Runner, Worker

SMALL = [case for case in fresh_cases(400, seed=3) if case.nbytes < MIB]
ROWS = Case("rows", "sum", "float32", (1024, 1024), (1,), "C")


def test_fresh_cases_follow_the_stated_distribution():
    cases = fresh_cases(2000, seed=1)
    assert cases[:50] == fresh_cases(50, seed=1)
    assert all(63 * KIB < case.nbytes < 260 * MIB and case.axes for case in cases)
    assert np.median([case.nbytes for case in cases]) == pytest.approx(4 * MIB, rel=0.3)
    assert np.mean([case.layout != "C" for case in cases]) == pytest.approx(0.25, abs=0.03)
    assert len({(case.op, case.dtype) for case in cases}) == 7 * 13


def test_realistic_cases_are_mostly_floats_of_low_rank():
    cases = realistic_cases(2000, seed=1)
    assert cases[:50] == realistic_cases(50, seed=1)
    assert {len(case.shape) for case in cases} == {2, 3, 4}
    assert all(min(case.shape) > 1 and case.axes for case in cases)
    assert np.mean([case.dtype in ("float32", "float64") for case in cases]) == pytest.approx(0.74, abs=0.03)
    assert list(Results("", {}, [Heat(case) for case in cases]).groups()) == ["realistic"]


def test_statistic_cases_have_their_share_of_nans():
    cases = listed_cases(ROOT / "bench/statistic_cases.csv")
    assert list(Results("", {}, [Heat(case) for case in cases]).groups()) == ["listed"]
    for case in cases:
        view, _ = make_input(replace(case, shape=(200, 300), axes=(0,)))
        assert np.isnan(view).mean() == pytest.approx(case.nan_share, abs=0.01), case


def test_forcing_avx2_reaches_numpy_and_names_the_peers_that_it_misses():
    code = "import numpy; print(numpy.show_config('dicts')['SIMD Extensions'].get('found'))"
    found = subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment_for("avx2"), text=True)
    assert "AVX512" not in found
    assert "X86_V4" not in found
    assert "but onnxruntime," in describe_forcing("avx2", ["numpy", "onnxruntime"])


def test_the_check_passes_right_answers_and_catches_wrong_ones():
    for case in SMALL + [case for case in listed_cases(ROOT / "bench/cases.csv") if case.nbytes < 8 * MIB]:
        reference = Reference(case, None)
        answer = sample_answer(case, np.asarray(getattr(tilereduce, case.op)(make_input(case)[0], case.axes)))
        assert reference.matches(answer), case
        answer[-1] = not answer[-1] if answer.dtype == bool else answer[-1] / 2 + 77
        assert not reference.matches(answer), case


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_checked(family):
    operators = FAMILIES[family]
    listed = [case for case in listed_cases(ROOT / "bench/cases.csv") if case.nbytes < 2 * MIB]
    cases = recast(listed, operators, 0) + [case for case in fresh_cases(90, 1, operators) if case.nbytes < MIB]
    assert {case.op for case in cases} == set(operators)
    runner = Runner(OURS, Settings(threads=2, isa=None, fill=None, cold_bytes=0, gap_seconds=0, limit_library=""))
    for case in cases:
        runner.prepare(case)
        reference, answer = Reference(case, None), runner.answer().sample
        assert reference.matches(answer), case
        answer[-1] = not answer[-1] if answer.dtype == bool else 77 if np.isinf(answer[-1]) else answer[-1] / 4 + 77
        assert not reference.matches(answer), case
    assert list(Results("", {}, [Heat(case) for case in cases]).groups()) == [family]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_swept_layout_is_checked(layout):
    runner = Runner(OURS, Settings(threads=2, isa=None, fill=None, cold_bytes=0, gap_seconds=0, limit_library=""))
    cases = [replace(case, shape=(40, *case.shape[1:])) for case in GRIDS["layouts"](1) if case.layout == layout]
    assert len(cases) == 30
    for case in cases:
        runner.prepare(case)
        reference, answer = Reference(case, None), runner.answer().sample
        assert reference.matches(answer), case
        answer[-1] = answer[-1] / 2 + 77
        assert not reference.matches(answer), case


def test_every_swept_case_has_a_cell_of_its_own():
    for grid, draw in GRIDS.items():
        names = [case.name for case in draw(1)]
        assert len(set(names)) == len(names)
        assert {(name.split("/")[0], name.count("/")) for name in names} == {(grid, 2)}


def test_a_heat_between_processes():
    class NoLimit:
        send = receive = ask = staticmethod(lambda *arguments: 1.0)

    settings = Settings(threads=1, isa=None, fill=None, cold_bytes=0, gap_seconds=0, limit_library="")
    workers = {name: Worker(name, settings) for name in (OURS, "numpy")}
    try:
        case = Case("columns", "sum", "bfloat16", (30000, 2), (0,), "reversed")
        heat = run_heat(case, workers | {LIMIT: NoLimit()}, None, retime=False)
    finally:
        for worker in workers.values():
            worker.close()
    assert (heat.best_peer, heat.inexact, heat.failed) == ("numpy", ["numpy"], False)


@pytest.fixture
def results():
    fresh = fresh_cases(1, seed=1)[0]
    heats = [
        Heat(ROWS, {OURS: 1e-4, "numpy": 9e-4, "torch": 8e-4, LIMIT: 5e-5}, inexact=["numpy"]),
        Heat(fresh, {OURS: 2e-4, "numpy": 1e-4, LIMIT: 1e-4}, absent={"torch": "no kernel"}),
    ]
    return Results("A <CPU> & $2$ threads", {OURS: "1", "numpy": "2", "torch": "3", LIMIT: ""}, heats)


def test_the_summary_and_table(results, tmp_path):
    results.save(tmp_path / "race.json")
    assert Results.load(tmp_path / "race.json") == results
    assert summary(results.heats) == (
        "2 cases, geometric mean 2.00x the best peer, worst 0.50x (fresh-1-0), 1 under 0.95x, "
        "50% of the limit from 1 MiB up"
    )
    assert "| rows | sum float32 1024x1024 over 1 | 100.0 | 900.0† | 800.0 | 50.0 | 8.00x | 50% |" in markdown(results)


def test_the_chart_shows_losses(results, tmp_path):
    pytest.importorskip("matplotlib")
    from race.chart import LOSS, draw

    draw(results, tmp_path / "race.svg")
    chart = (tmp_path / "race.svg").read_text()
    assert LOSS in chart
    assert "8.0x torch" in chart
    assert "A &lt;CPU&gt; &amp; $2$ threads" in chart


def test_the_heat_maps_mark_losses(results, tmp_path):
    pytest.importorskip("matplotlib")
    from race.chart import LOSS
    from race.heat_maps import draw

    for heat, case in zip(results.heats, GRIDS["layouts"](1), strict=False):
        heat.case = case
    draw(results, tmp_path / "with.svg")
    results.heats.pop()
    draw(results, tmp_path / "without.svg")
    assert LOSS in (tmp_path / "with.svg").read_text()
    assert LOSS not in (tmp_path / "without.svg").read_text()
