"""Race tilereduce against NumPy, PyTorch, JAX and other libraries, or show a saved race."""

import argparse
import fnmatch
import os
import platform
import re
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path

from . import wide
from .cases import KIB, MIB, OPERATORS, PLAIN, Case, fresh_cases, listed_cases, realistic_cases, recast
from .contenders import BASIC_PEERS, FAMILY_PEERS, LIMIT, ORDINARY, OURS, PEERS, Settings, wide_peers
from .data import FILLS, takes_fill
from .families import FAMILIES
from .heat import Heat, run_heat
from .isa import describe_forcing, environment_for
from .results import Results, markdown, progress_line, summary
from .sweep import GRIDS
from .worker import ContenderError, Worker

ROOT = Path(__file__).resolve().parents[2]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.race", description=__doc__)
    add = parser.add_argument_group("cases").add_argument
    add("--cases", type=Path, metavar="CSV", help="the listed cases (bench/cases.csv or bench/wide_cases.csv)")
    add("--fresh", type=int, default=0, metavar="N", help="also draw N random cases, named fresh-SEED-INDEX")
    add("--real", type=int, default=0, metavar="N", help="and N that are shaped like real work, named real-SEED-INDEX")
    add("--seed", type=int, default=1, help="for fresh cases, and a listed shape's operator (default 1)")
    add("--family", nargs="*", choices=[*FAMILIES, *wide.FAMILIES], help="race these families instead; none means all")
    add("--sweep", nargs="*", choices=list(GRIDS), help="race these grids of cases instead, briefly; none means all")
    add("--every-op", action="store_true", help="give a listed shape each operator of a family, and not just one")
    add("--only", nargs="+", metavar="GLOB", help="keep cases whose name or description matches, as in 'max int8*'")
    add = parser.add_argument_group("conditions").add_argument
    add("--peers", nargs="*", choices=list(PEERS), help="by default, all that apply; none races the limit alone")
    add("--peer-times", type=Path, metavar="FILE", help="time only tilereduce, against the peers of a saved race")
    add("--threads", type=int, metavar="N", help="confine everyone to N cores and N threads")
    add("--isa", help="force tilereduce's instruction set; avx2 is forced on the peers and the bare pass too")
    add("--cold", type=int, nargs="?", const=256, default=0, metavar="MIB", help="cycle through this much data (256)")
    add("--gap", type=float, nargs="?", const=10, default=0, metavar="MS", help="sleep before each call (10)")
    add("--fill", choices=list(FILLS), help="race such data against tilereduce on ordinary data")
    add("--no-retime", action="store_true", help="do not re-time a loser five times, alternating with the peer")
    add("--limit", type=Path, default=ROOT / "build/libtilereduce_limit.so", metavar="SO", help="the bare pass")
    add = parser.add_argument_group("results").add_argument
    add("--json", type=Path, metavar="FILE", help="save the results")
    add("--load", type=Path, metavar="FILE", help="show saved results instead of racing")
    add("--table", type=Path, metavar="FILE", help="write a Markdown table")
    add("--chart", type=Path, metavar="FILE", help="draw a chart, or for a sweep heat maps, as .svg or .png")
    return parser.parse_args()


def all_cases(options: argparse.Namespace) -> list[Case]:
    if options.sweep is not None:
        return [case for grid in dict.fromkeys(options.sweep or GRIDS) for case in GRIDS[grid](options.seed)]
    listed = listed_cases(options.cases or ROOT / "bench/cases.csv")
    if options.family is None:
        return listed + fresh_cases(options.fresh, options.seed) + realistic_cases(options.real, options.seed)
    cases = []
    for family in dict.fromkeys(options.family or [*FAMILIES, *wide.FAMILIES]):
        if family in wide.FAMILIES:
            cases += [c for c in listed_cases(options.cases or ROOT / "bench/wide_cases.csv") if c.family == family]
            cases += wide.fresh_cases(options.fresh, options.seed, family)
            continue
        operators = FAMILIES[family]
        for turn in range(len(operators)) if options.every_op else [options.seed]:
            cases += recast(listed, operators, turn)
        cases += fresh_cases(options.fresh, options.seed, operators)
        cases += realistic_cases(options.real, options.seed, operators)
    return cases


def choose_cases(options: argparse.Namespace) -> list[Case]:
    cases = all_cases(options)
    if options.only:
        cases = [case for case in cases if any(fnmatch.filter([case.name, str(case)], glob) for glob in options.only)]
    if options.fill:
        cases = [case for case in cases if case.family == PLAIN and takes_fill(case, options.fill)]
    if options.cold:  # smaller cases measure call overhead, and would need millions of copies
        cases = [case for case in cases if case.nbytes >= 32 * KIB]
    if not cases:
        raise ValueError("no case is left to race")
    return cases


def take_cores(threads: int | None) -> int:
    """The workers inherit the affinity, which is also how XLA sizes its pool."""
    cores = sorted(os.sched_getaffinity(0))
    if threads is not None and not 1 <= threads <= len(cores):
        raise ValueError(f"--threads {threads} is not between 1 and the {len(cores)} cores here")
    os.sched_setaffinity(0, cores[:threads])
    return threads or len(cores)


def describe(settings: Settings, peers: list[str]) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [model[1] if model else platform.machine(), f"{settings.threads} thread{'s' * (settings.threads > 1)}"]
    parts.append("data not in cache" if settings.cold_bytes else "warm data")
    if settings.gap_seconds:
        parts.append(f"calls {settings.gap_seconds * 1e3:g} ms apart")
    if settings.fill:
        parts.append(f"every element {settings.fill}")
    if settings.isa:
        parts.append(describe_forcing(settings.isa, peers))
    return ", ".join(parts)


def choose_peers(options: argparse.Namespace, cases: list[Case]) -> list[str]:
    if options.peer_times:
        return []
    if options.peers is not None:
        return list(options.peers)
    if options.fill:
        return [ORDINARY]
    basic = options.sweep is not None or all(case.op in OPERATORS for case in cases if case.family == PLAIN)
    plain_peers = BASIC_PEERS if basic else FAMILY_PEERS
    usual = (plain_peers if case.family == PLAIN else wide_peers(case.family) for case in cases)
    return list(dict.fromkeys(name for names in usual for name in names))


def saved_heats(saved: Results, cases: list[Case]) -> dict[Case, Heat]:
    heats = {heat.case: heat for heat in saved.heats}
    for case in cases:
        if case not in heats:
            raise ValueError(f"the saved race does not have {case.name}: {case}")
    return heats


def race(options: argparse.Namespace) -> Results:
    cases = choose_cases(options)
    threads = take_cores(options.threads)
    limit = str(options.limit.resolve())
    brief = options.sweep is not None
    settings = Settings(threads, options.isa, options.fill, options.cold * MIB, options.gap / 1e3, limit, brief)
    peers = choose_peers(options, cases)
    saved = Results.load(options.peer_times) if options.peer_times else None
    earlier = saved_heats(saved, cases) if saved else {}
    os.environ.pop("OPENBLAS_CORETYPE", None)  # which would hold a peer to an older CPU's kernels
    if options.isa:  # the workers inherit it
        os.environ |= environment_for(options.isa)
    with ExitStack() as stack:
        workers = {name: stack.enter_context(closing(Worker(name, settings))) for name in (OURS, *peers, LIMIT)}
        for worker in workers.values():
            worker.send("version")
        results = Results(describe(settings, peers), {name: worker.receive() for name, worker in workers.items()})
        if saved:
            results.conditions += f"; the peers' times are from an earlier race ({saved.conditions})"
            results.versions = saved.versions | results.versions
        print(results.caption())
        if options.json:  # so that an interrupted race keeps what it has
            stack.callback(results.save, options.json)
        for case in cases:
            heat = run_heat(case, workers, options.fill, not options.no_retime)
            if saved:
                heat.adopt_peers(earlier[case])
            results.heats.append(heat)
            print(progress_line(heat), flush=True)
    return results


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that frozen workers are not left behind
    results = Results.load(options.load) if options.load else race(options)
    for group, heats in results.groups().items():
        print(f"{group}: {summary(heats)}")
    if options.table:
        options.table.write_text(markdown(results), encoding="utf-8")
    if options.chart:
        from . import chart, heat_maps

        (heat_maps if results.swept else chart).draw(results, options.chart)
    return int(any(heat.failed for heat in results.heats))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, ContenderError) as error:
        sys.exit(f"race: {error}")
