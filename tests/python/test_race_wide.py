"""The race's wide families: their cases, and the calls and checks of their answers. Nothing here depends on a time."""

import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from checkout import ROOT
from race import wide
from race.cases import KIB, MIB, Case, listed_cases
from race.contenders import CONTENDERS, LIMIT, OURS, Settings
from race.heat import Heat
from race.results import Results, progress_line

SETTINGS = Settings(threads=2, isa=None, fill=None, cold_bytes=0, gap_seconds=0, limit_library="")


def small_cases(family, count):
    """Of float64 and the integers, on which a peer that is called rightly is also accurate enough."""
    cases = wide.fresh_cases(600, 5, family)
    return [c for c in cases if math.prod(c.shape) < 40_000 and c.dtype in ("float64", "int32", "int64")][:count]


@pytest.mark.parametrize("family", wide.FAMILIES)
def test_fresh_cases_repeat_and_vary(family):
    cases = wide.fresh_cases(300, 1, family)
    assert cases[:40] == wide.fresh_cases(40, 1, family) != wide.fresh_cases(40, 2, family)
    assert all(60 * KIB < case.nbytes < 34 * MIB for case in cases)
    assert len({case.dtype for case in cases}) == 8
    assert len({case.layout for case in cases}) == 5
    assert {len(case.shape) for case in cases} == {1, 2, 3, 4}
    assert list(Results("", {}, [Heat(case) for case in cases]).groups()) == [f"fresh {family}"]


def test_every_family_has_listed_cases():
    assert {case.family for case in listed_cases(ROOT / "bench/wide_cases.csv")} == set(wide.FAMILIES)


def test_groups_are_few_and_many_and_never_empty():
    cases = wide.fresh_cases(1000, 1, "grouped")
    counts = [wide.FAMILIES["grouped"].outputs(case) for case in cases]
    assert min(counts) == 2
    assert 500_000 < max(counts) <= 1_000_000
    for case in small_cases("grouped", 30):
        (labels,) = wide.FAMILIES["grouped"].operands(case)
        assert np.array_equal(np.unique(labels), np.arange(wide.FAMILIES["grouped"].outputs(case))), case
        assert (np.diff(labels) >= 0).all() or not case.parameter.endswith("runs"), case


def check_every_way(library, family):
    contender, checked = CONTENDERS[library](SETTINGS), 0
    for case in small_cases(family, 15):
        reference = wide.Reference(case)
        for entry in contender.entries(case, 1):
            answer = entry.sample(entry.calls[0]())
            assert reference.matches(answer), (entry.way, case)
            answer[-1] = 77 if np.isnan(answer[-1]) else answer[-1] * 1.001 + 0.001
            assert not reference.matches(answer), (entry.way, case)
            checked += 1
    assert checked >= 8


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # some groups are all NaN
@pytest.mark.parametrize("family", ["quantile", "weighted", "grouped", "moving", "cumsum"])
def test_the_check_passes_numpy_and_catches_wrong_answers(family):
    check_every_way("numpy", family)


def test_a_heat_adopts_only_the_peers_of_a_saved_one():
    case = Case("rows", "median", "float32", (9, 9), (1,), "C", family="quantile")
    saved = Heat(case, {OURS: 9.0, LIMIT: 9.0, "numpy": 4.0}, {"torch": "no"}, [OURS, "numpy"], ways={"numpy": "sort"})
    heat = Heat(case, {OURS: 1.0, LIMIT: 0.5})
    heat.adopt_peers(saved)
    assert heat == replace(saved, seconds={OURS: 1.0, LIMIT: 0.5, "numpy": 4.0}, inexact=["numpy"])
    assert "4.00x numpy sort" in progress_line(heat)


def test_saved_times_of_other_cases_are_refused(tmp_path):
    Results("", {}, [Heat(case) for case in wide.fresh_cases(1, 2, "moving")]).save(tmp_path / "saved.json")
    options = ["--family", "moving", "--fresh", "1", "--only", "fresh*", "--peer-times", tmp_path / "saved.json"]
    done = subprocess.run([sys.executable, "-m", "bench.race", *options], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    assert "the saved race does not have fresh-1-0" in done.stderr


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("family", ["quantile", "weighted", "grouped", "moving", "cumsum"])
def test_the_check_passes_tilereduce(family):
    check_every_way(OURS, family)
