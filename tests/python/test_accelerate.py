"""The switch: what it changes and restores, in which threads, and what it reports."""

import concurrent.futures
import contextlib
import inspect
import pickle
import sys
import threading
import traceback
import warnings

import numpy as np
import pytest
from numpy import nanmean as imported_before

import tilereduce
from support import run_python
from tilereduce._accelerate_numpy import seams
from tilereduce._accelerate_report import Watch
from tilereduce._accelerate_seams import PassOn, Patch, Seam, find, original

# NumPy's float16 sum of a column stops at 2048.
ONES = np.ones((3000, 2), np.float16)


def is_on():
    return ONES.sum(axis=0)[0] == 3000


@pytest.fixture(autouse=True)
def off():
    assert not is_on()
    yield
    tilereduce.decelerate()


def reasons_for(call):
    with tilereduce.accelerate(report=True) as switch, contextlib.suppress(np.exceptions.AxisError):
        call()
    return [row.reason for row in switch.calls()]


class TestSwitch:
    @pytest.mark.parametrize("report", [False, True])
    def test_undoing_restores_everything(self, report):
        def state():
            return [id(seam.function.__code__) for seam in seams()], list(sys.meta_path), dict(vars(np))

        before = state()
        with tilereduce.accelerate(report=report):
            assert not set(state()[0]) & set(before[0])
        assert state() == before

    def test_it_stays_on_until_every_switch_is_undone(self):
        first, second = tilereduce.accelerate(), tilereduce.accelerate()
        with tilereduce.accelerate():
            assert is_on()
        first.undo()
        first.undo()
        assert is_on()
        second.undo()
        assert not is_on()

    def test_an_exception_undoes_the_block(self):
        with pytest.raises(KeyError), tilereduce.accelerate():
            raise KeyError
        assert not is_on()

    def test_decelerate_undoes_every_switch(self):
        tilereduce.accelerate()
        with tilereduce.accelerate():
            tilereduce.decelerate()
            assert not is_on()
            later = tilereduce.accelerate()
        assert is_on()
        later.undo()

    def test_threads_switch_and_call_at_once(self):
        x = np.arange(40_000.0).reshape(200, 200)
        expected = x.sum(axis=0)

        def work(thread):
            for _ in range(150):
                assert np.array_equal(np.nansum(x, axis=0), expected)
                with tilereduce.accelerate(report=thread % 2 == 0):
                    assert is_on()

        interval = sys.getswitchinterval()
        sys.setswitchinterval(1e-5)
        try:
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                list(pool.map(work, range(4)))
        finally:
            sys.setswitchinterval(interval)
        assert not is_on()

    @pytest.mark.slow
    def test_dask_workers(self):
        pytest.importorskip("distributed")
        code = """
            import dask, distributed, numpy as np, tilereduce
            total = dask.delayed(lambda: float(np.ones((3000, 2), np.float16).sum(axis=0)[0]))
            with dask.config.set({"multiprocessing.initializer": tilereduce.accelerate}):
                print(total().compute(scheduler="processes", num_workers=1))
            options = dict(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
            with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
                print(total().compute())
                client.register_worker_callbacks(tilereduce.accelerate)
                client.restart()
                print(total().compute())
                client.run(tilereduce.decelerate)
                print(total().compute())
                client.run(tilereduce.accelerate)
                print(total().compute())
        """
        assert run_python(code).split() == ["3000.0", "2048.0", "3000.0", "2048.0", "3000.0"]

    def test_a_method_first_used_under_the_switch_is_restored(self):
        """NumPy's C code keeps the function behind a method from its first use."""
        code = """
            import numpy as np, tilereduce
            x = np.float16([[300, 300], [-300, -300]])
            with tilereduce.accelerate():
                print(x.std())
            np.seterr(over="ignore")
            print(x.std())
        """
        assert run_python(code).split() == ["300.0", "inf"]

    def test_a_moved_seam_warns_once_and_changes_nothing(self):
        code = """
            import warnings, numpy as np, tilereduce
            np.nanstd = lambda a: None
            before = np._core._methods._sum.__code__
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                tilereduce.accelerate().undo()
                tilereduce.accelerate()
            assert np._core._methods._sum.__code__ is before
            print(*[(each.filename, each.category.__name__, str(each.message)) for each in caught])
        """
        message = f"tilereduce leaves numpy {np.__version__} as it is (TypeError: numpy.nanstd has been replaced)"
        assert run_python(code) == f"('<string>', 'RuntimeWarning', '{message}')"

    def test_a_library_is_adapted_when_it_is_imported(self, tmp_path):
        (tmp_path / "late.py").write_text("def answer():\n    return 'its own'\n")
        code = """
            import sys, types, tilereduce
            from tilereduce import _accelerate, _accelerate_seams as s
            adapter = sys.modules["tilereduce._accelerate_late"] = types.ModuleType("adapter")
            adapter.seams = lambda: [s.Seam("late.answer", s.find("late", "answer", ""), lambda: "served")]
            _accelerate._LIBRARIES["late"] = "late"
            with tilereduce.accelerate():
                assert "late" not in sys.modules and "xarray" not in sys.modules
                import late
                print(late.answer(), type(late.__loader__).__name__, type(late.__spec__.loader).__name__)
            print(late.answer())
        """
        assert run_python(code, cwd=tmp_path) == "served SourceFileLoader SourceFileLoader\nits own"


class TestNumPyStaysItself:
    def test_functions_keep_their_identity_and_signature(self):
        before = (np.nanmean, inspect.signature(np.nanmean), np.nanmean.__doc__)
        with tilereduce.accelerate():
            assert (pickle.loads(pickle.dumps(np.nanmean)), inspect.signature(np.nanmean), np.nanmean.__doc__) == before

    def test_a_name_imported_earlier_is_served(self):
        assert reasons_for(lambda: imported_before(ONES)) == [None]

    @pytest.mark.parametrize("line", [1, 3], ids=["before the imports", "after the imports"])
    def test_other_arrays_are_still_dispatched(self, line):
        pytest.importorskip("astropy")
        lines = [
            "import numpy as np, tilereduce",
            "import astropy.units as u",
            "class Duck: __array_function__ = lambda self, f, *_, table={np.nanmean: 'quack'}: table[f]",
            "print(np.nanmean(Duck()), np.nanmean([1, np.nan, 3] * u.m), np.std([1, 3] * u.m), ([1, 3] * u.m).var())",
        ]
        lines.insert(line, "tilereduce.accelerate()")
        assert run_python("\n".join(lines)) == "quack 2.0 m 1.0 m 1.0 m2"

    def test_dask_stays_lazy_and_its_tasks_are_served(self):
        da = pytest.importorskip("dask.array")
        with tilereduce.accelerate():
            total = np.nansum(da.from_array(ONES), axis=0)
            assert isinstance(total, da.Array)
            assert total.compute().tolist() == [3000, 3000]

    @pytest.mark.parametrize("report", [False, True])
    @pytest.mark.parametrize("x", [np.full(2, np.nan), np.array([]), np.full(2, np.nan, np.longdouble)])
    def test_a_warning_names_the_callers_line(self, x, report):
        with tilereduce.accelerate(report=report), pytest.warns(RuntimeWarning, match="Mean of empty") as caught:
            line = np.nanmean(x), inspect.currentframe().f_lineno
        assert [(each.filename, each.lineno) for each in caught] == [(__file__, line[1])]

    def test_a_warning_may_be_an_error(self):
        with tilereduce.accelerate(), warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning):
            np.nanmax(np.full(2, np.nan))

    @pytest.mark.parametrize("report", [False, True])
    def test_a_traceback_is_unchanged(self, report):
        def failure():
            with pytest.raises(np.exceptions.AxisError) as caught:
                np.nanstd(np.ones(3), axis=1)
            return traceback.format_exception(caught.value)

        expected = failure()
        with tilereduce.accelerate(report=report):
            assert failure() == expected

    @pytest.mark.parametrize(
        ("fault", "call"),
        [
            ("over", lambda: np.full(4, 3e38, np.float32).sum()),
            ("over", lambda: np.sum(np.float32([[3e38, np.nan]] * 2), axis=0)),
            ("invalid", lambda: np.nanmean([[np.inf, 1], [-np.inf, 1]], axis=0)),
            ("invalid", lambda: np.std([np.inf, 1])),
            ("under", lambda: np.full(4, 1e-30, np.float32).prod()),
            ("under", lambda: np.var([1e-200, -1e-200])),
        ],
    )
    def test_errstate_is_obeyed(self, fault, call):
        with tilereduce.accelerate():
            with np.errstate(**{fault: "raise"}), pytest.raises(FloatingPointError, match=fault):
                call()
            with np.errstate(all="ignore"):
                call()

    def test_wrong_answers_become_right(self):
        with tilereduce.accelerate():
            assert np.float32([3e38, 3e38]).mean() == np.float32(3e38)
            assert np.quantile([1, 2, np.inf], 0.5) == 2
            assert np.quantile(np.int8([-100, 100]), 0.5) == 0
            assert np.nanargmax([np.nan, -np.inf]) == 1

    def test_our_own_fallbacks_end(self):
        with tilereduce.accelerate():
            assert tilereduce.sum(np.array([1, 2], object)) == 3
            assert tilereduce.var(np.arange(4), dtype=int) == 1
            assert tilereduce.nanmean(np.longdouble([1, np.nan, 3])) == 2
            assert tilereduce.mean(np.ma.masked_equal([1, 3, 9], 9)) == 2

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_running_totals_of_weights_can_be_searched(self, dtype):
        """Sampling and weighted quantiles rely on totals that never fall, and that a weight of 0 leaves alone."""
        rng = np.random.default_rng(0)
        weights = (10 ** rng.uniform(-17, 0, (50_000, 8)) * (rng.random((50_000, 8)) < 0.5)).astype(dtype)
        with tilereduce.accelerate():
            steps = np.diff(np.cumsum(weights, axis=0), axis=0)
        assert (steps >= 0).all()
        assert not steps[weights[1:] == 0].any()


class TestReport:
    @pytest.mark.parametrize(
        ("call", "reason"),
        [
            (lambda: np.mean([np.ones(3), np.ones(3)], axis=0), None),
            (lambda: np.mean(np.array([[1, np.nan]]), axis=0), None),
            (lambda: np.ones((2, 3)).sum(1, where=np.array([True, False, True]), dtype=float), None),
            (lambda: np.nansum(np.ones((2, 2)).view(np.recarray)), "the input is not a plain array"),
            (lambda: np.nansum(np.ones(0)), "the input is empty or has no axes"),
            (lambda: np.nansum(np.ones(2, complex)), "the input's type is not served"),
            (lambda: np.nansum(np.ones(2), dtype=int), "dtype is no safe cast to a served type"),
            (lambda: np.nansum(np.ones(2), out=np.zeros(())), "out is given"),
            (lambda: np.std(np.ones(2), mean=1), "an argument is not served"),
            (lambda: np.nansum(np.broadcast_to(1, (2, 2, 2)), 0), "the result's memory order is uncertain"),
            (np.errstate(under="warn")(lambda: np.nansum(np.ones(2))), "np.errstate watches for underflow"),
            (lambda: np.nansum([np.inf]), "the result is not finite, and NumPy may warn"),
            (lambda: np.nansum(np.ones(2), 1), "the call raised an error"),
        ],
    )
    def test_reason(self, call, reason):
        assert reasons_for(call) == [reason]

    def test_each_switch_counts_its_own_time_in_every_thread(self):
        with tilereduce.accelerate(report=True) as outer:
            ONES.max()
            with tilereduce.accelerate(report=True) as inner:
                thread = threading.Thread(target=ONES.max)
                thread.start()
                thread.join()
                np.nanmean(np.ones(10**6, complex))
        ONES.max()
        slow = ("numpy.nanmean", "the input's type is not served", 1)
        assert [row[:3] for row in inner.calls()] == [slow, ("numpy.max", None, 1)]
        assert [row[:3] for row in outer.calls()] == [slow, ("numpy.max", None, 2)]
        assert outer.calls()[1].seconds > inner.calls()[1].seconds > 0
        assert [line.split()[:2] for line in outer.report().splitlines()[2::2]] == [["numpy.max", "2"], [slow[0], "1"]]

    def test_a_switch_that_does_not_count_says_so(self):
        with tilereduce.accelerate() as switch, pytest.raises(ValueError, match="report=True"):
            switch.report()


class Base:
    def describe(self):
        return "base"


class Derived(Base):
    @np.errstate(all="ignore")
    def describe(self, first=1, /, *rest, last=2, **others):
        """A docstring."""
        return super().describe(), sorted(locals())


class TestPatch:
    @pytest.mark.parametrize("is_watched", [False, True])
    def test_a_method_with_every_kind_of_parameter(self, is_watched):
        def serve(self, first, *rest, last, **others):
            return (first, rest, last, others) if rest else PassOn("nothing to do")

        function = find(__name__, "Derived.describe", "self, first, /, *rest, last, **others")
        expected = Derived().describe()
        patch = Patch(Seam("test.describe", function, serve), lambda: Watch("test.describe"))
        patch.switch(is_on=True, is_watched=is_watched)
        assert Derived().describe(3, 4, other=5) == (3, (4,), 2, {"other": 5})
        assert Derived().describe() == original(function)(Derived(), 3, 4) == expected
        patch.switch(is_on=False, is_watched=False)
        assert Derived().describe(3, 4) == expected

    def test_other_parameters_are_refused(self):
        with pytest.raises(TypeError, match=r"takes \(self\), not \(self, axis\)"):
            find(__name__, "Base.describe", "self, axis")

    @pytest.mark.parametrize(("text", "error"), [("def f(): return 2", "does not match"), ("", "is not installed")])
    def test_a_function_needs_its_source(self, text, error, tmp_path):
        if text:
            (tmp_path / "f.py").write_text(text)
        exec(compile("def f(): return 1", tmp_path / "f.py", "exec"), names := {})
        with pytest.raises((ValueError, OSError), match=error):
            Patch(Seam("test.f", names["f"], print), print)
