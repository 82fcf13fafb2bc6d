"""Puts a call of ours before the first statement of another library's function.

Rebinding a name would miss whoever holds the function already: NumPy's C code, modules that imported it, and the tables
in which Dask, Numba or astropy look it up. So the function object stays, and its code is replaced by this:

    def nanmean(a, axis=None):
        answer = serve(a, axis)
        if type(answer) is not PassOn:
            return answer
        ...  # the function's own statements, compiled from its source file

A call that is passed on runs in the same frame and on the same lines as ever, so its warnings and tracebacks do too.
"""

import __future__

import ast
import copy
import functools
import importlib
import inspect
import linecache
import weakref
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, NamedTuple


class PassOn(Exception):
    """What `serve` returns, with the reason as its argument, to leave a call to the function's own statements."""


class Seam(NamedTuple):
    label: str  # The function's name in the report. Its first word names the library.
    function: Any  # What find() returns.
    serve: Callable[..., Any]  # It is given every parameter of the function, with the defaults filled in.


def _parameter_list(function: FunctionType) -> str:
    bare = inspect.signature(function, follow_wrapped=False).parameters.values()
    return str(inspect.Signature([each.replace(default=each.empty, annotation=each.empty) for each in bare]))[1:-1]


def find(module: str, path: str, parameters: str | None = None) -> FunctionType:
    """The function at a dotted path, beneath any decorators. Raises unless it has parameters such as "a, *, axis"."""
    function: Any = functools.reduce(getattr, path.split("."), importlib.import_module(module))
    function = inspect.unwrap(function)
    function = getattr(function, "__func__", function)
    if not isinstance(function, FunctionType):
        raise TypeError(f"{module}.{path} is not written in Python")
    if parameters not in (None, found := _parameter_list(function)):
        raise TypeError(f"{module}.{path} takes ({found}), not ({parameters})")
    return function


_own_codes: weakref.WeakKeyDictionary[FunctionType, CodeType] = weakref.WeakKeyDictionary()


def original(function: FunctionType) -> FunctionType:
    """A copy of a function that always runs its own statements."""
    code = _own_codes.get(function, function.__code__)
    twin = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


# The strings stand for objects, which take their places among the compiled constants. `0 or` compiles to nothing, and
# keeps the compiler from warning that a string is called.
_SERVE = """
_tilereduce_answer = (0 or "<serve>")({arguments})
if (0 or "<type>")(_tilereduce_answer) is not (0 or "<PassOn>"):
    return _tilereduce_answer
del _tilereduce_answer
"""
_SERVE_WATCHED = """
with (0 or "<watch>")() as _tilereduce_call:
    _tilereduce_call.answer = (0 or "<serve>")({arguments})
    if (0 or "<type>")(_tilereduce_call.answer) is not (0 or "<PassOn>"):
        return _tilereduce_call.answer
    del _tilereduce_call
"""


def _read_source(function: FunctionType, code: CodeType) -> str:
    """As inspect.getsource, whose tokenizer would double the time that the switch takes to turn on."""
    lines = linecache.getlines(code.co_filename, function.__globals__)
    end = max(line for _, _, line in code.co_lines() if line)
    if len(lines) < end:
        raise OSError(f"the source of {code.co_qualname} is not installed")
    # The last statement may go on past the last line that has an instruction.
    first = lines[code.co_firstlineno - 1]
    deeper = " " * (len(first) - len(first.lstrip()) + 1)
    while end < len(lines) and (lines[end].isspace() or lines[end].startswith(deeper)):
        end += 1
    return "".join(lines[code.co_firstlineno - 1 : end])


def _read_definition(function: FunctionType, code: CodeType) -> ast.FunctionDef:
    # A method keeps its indentation, and every statement its line number.
    text = _read_source(function, code)
    opening = "if 1:\n" if text[0].isspace() else ""
    statement = ast.parse("\n" * (code.co_firstlineno - 1 - len(opening.splitlines())) + opening + text).body[0]
    definition = statement.body[0] if isinstance(statement, ast.If) else statement
    if not isinstance(definition, ast.FunctionDef) or code.co_flags & inspect.CO_GENERATOR:
        raise TypeError(f"{code.co_qualname} is not a plain function")
    return definition


def _inner_code(code: CodeType, name: str) -> CodeType:
    return next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name)


def _outline(code: CodeType) -> tuple[object, ...]:
    """What stays the same when a function is compiled apart from its module, as its instructions do not."""
    constants = {repr(each) for each in code.co_consts if not isinstance(each, CodeType)}
    return code.co_names, code.co_varnames, code.co_freevars, constants, {line for _, _, line in code.co_lines()}


class Patch:
    """The forms of code between which a seam's function is switched. Raises if the function cannot be recompiled."""

    def __init__(self, seam: Seam, watch: Callable[[], Any]) -> None:
        """`watch` makes a context manager that encloses a call, and whose `answer` is set to what `serve` returns."""
        self._function = seam.function
        self._objects = {"<serve>": seam.serve, "<type>": type, "<PassOn>": PassOn, "<watch>": watch}
        self._own = self._installed = _own_codes.setdefault(seam.function, seam.function.__code__)
        self._definition = _read_definition(seam.function, self._own)
        if _outline(self._compile(self._definition.body)) != _outline(self._own):
            raise ValueError(f"{self._own.co_qualname} does not match its source file")
        self._serving = self._compile(self._prologue(_SERVE) + self._definition.body)

    @functools.cached_property
    def _watched(self) -> CodeType:
        (block,) = self._prologue(_SERVE_WATCHED)
        assert isinstance(block, ast.With)
        block.body += self._definition.body
        return self._compile([block])

    def _prologue(self, template: str) -> list[ast.stmt]:
        taken = self._definition.args
        arguments = [each.arg for each in taken.posonlyargs + taken.args]
        arguments += [f"*{taken.vararg.arg}"] if taken.vararg else []
        arguments += [f"{each.arg}={each.arg}" for each in taken.kwonlyargs]
        arguments += [f"**{taken.kwarg.arg}"] if taken.kwarg else []
        # In a traceback, the prologue lies on the line of the `def`.
        prologue = ast.parse(template.format(arguments=", ".join(arguments)))
        line = self._definition.lineno
        for node in ast.walk(prologue):
            vars(node).update(lineno=line, end_lineno=line, col_offset=-1, end_col_offset=-1)
        return prologue.body

    def _compile(self, body: list[ast.stmt]) -> CodeType:
        # The outer function declares the variables of the closure. Neither function is run.
        module = ast.parse(f"def outer({', '.join(self._own.co_freevars)}): pass")
        inner = copy.copy(self._definition)
        inner.name, inner.body = "_tilereduce_inner", body
        vars(module.body[0])["body"] = [inner]
        flags = self._own.co_flags & __future__.annotations.compiler_flag  # for the functions defined within it
        compiled = compile(module, self._own.co_filename, "exec", flags, dont_inherit=True)
        code = _inner_code(_inner_code(compiled, "outer"), inner.name)
        constants = tuple(self._objects.get(each, each) if isinstance(each, str) else each for each in code.co_consts)
        return code.replace(co_consts=constants, co_name=self._own.co_name, co_qualname=self._own.co_qualname)

    def switch(self, *, is_on: bool, is_watched: bool) -> None:
        """Calls under way finish with the code that they began with. Code that someone else has put in is left."""
        if self._function.__code__ is self._installed:
            self._installed = self._own if not is_on else self._watched if is_watched else self._serving
            self._function.__code__ = self._installed
