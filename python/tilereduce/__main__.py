"""python -m tilereduce: runs a program as Python would, with tilereduce.accelerate() on."""

import argparse
import atexit
import builtins
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

import tilereduce


def _parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Our options, and the program's name and arguments, which argparse must not see."""
    parser = argparse.ArgumentParser(
        prog="python -m tilereduce",
        usage="%(prog)s [--report] (script.py | -m module) [argument ...]",
        description="Run a Python program with the reductions of NumPy and xarray served by tilereduce.",
        allow_abbrev=False,
    )
    parser.add_argument("--report", action="store_true", help="at exit, list the calls served and passed on, on stderr")
    parser.add_argument("-m", action="store_true", dest="is_module", help="the program is a module, as for python -m")
    start = next((i for i, word in enumerate(words) if not word.startswith("-")), len(words))
    options = parser.parse_args(words[:start])
    if start == len(words):
        parser.error("name a script, or a module after -m")
    return options, words[start:]


def _run_script(path: str, main: ModuleType) -> None:
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        print(f"{sys.orig_argv[0]}: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        raise SystemExit(2) from None
    vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    exec(compile(source, path, "exec", dont_inherit=True), vars(main))


def _run(name: str, is_module: bool) -> None:
    # The functions of runpy that are public would put the old __main__ back while threads and exit handlers still run.
    run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    if is_module:
        sys.argv[0] = "-m"
        run_as_main(name)
        return
    # `python -m` has put the working directory first on the path, where a script has its own.
    first = slice(0 if sys.flags.safe_path else 1)
    path = os.path.join(os.getcwd(), name)
    if pkgutil.get_importer(path):  # a directory or a zip file
        sys.path[first] = [path]
        run_as_main("__main__", alter_argv=False)
    else:
        sys.path[first] = [] if sys.flags.safe_path else [os.path.dirname(os.path.realpath(path))]
        _run_script(path, main)


def _hide_our_frames(traceback: TracebackType | None) -> None:
    """Have the exception that ends the program shown from the first frame that is not the runner's."""
    while traceback and traceback.tb_frame.f_globals is globals():
        traceback = traceback.tb_next
    hook = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        sys.excepthook = hook
        hook(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = show


def _main() -> None:
    options, sys.argv[:] = _parse(sys.argv[1:])
    switch = tilereduce.accelerate(report=options.report)
    if options.report:
        atexit.register(lambda: print(switch.report(), file=sys.stderr))
    try:
        _run(sys.argv[0], options.is_module)
    except SystemExit:
        raise
    except BaseException as error:
        _hide_our_frames(error.__traceback__)
        raise


if __name__ == "__main__":
    _main()
