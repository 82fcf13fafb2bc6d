"""The library's tables of operators and types. tilereduce.h explains their columns."""

import importlib
from typing import Any, NamedTuple

import numpy as np

from tilereduce import _core


class Operator(NamedTuple):
    name: str
    plain: str  # the name itself, or for a nan form that of the operator that lets NaN spread
    outputs: tuple[str, ...]  # the name alone, or for a pair those of the two operators that it stands for
    gives: str  # the rule for the result's type: "element", "total", "float", "bool", "int64" or "distance"
    skips_nan: bool
    averages: bool
    indexes: bool
    takes_ddof: bool
    takes_initial: bool
    takes_norm: bool
    needs_elements: bool
    on_cuda: bool
    on_ascend: bool

    @property
    def is_pair(self) -> bool:
        return len(self.outputs) == 2

    @property
    def is_total(self) -> bool:
        """Whether the result for no elements is an identity, which serves where a result cannot be masked."""
        return self.gives in ("total", "bool")

    @property
    def is_array_method(self) -> bool:
        """Whether NumPy's arrays, and so most containers, have the plain form as a method."""
        return hasattr(np.ndarray, self.plain)


class ElementType(NamedTuple):
    name: str
    kind: str  # "b", "i", "u" or "f", even for a type whose own `kind` in NumPy is "V"
    module: str

    def load(self) -> np.dtype[Any]:
        """Import the type's module, which for ml_dtypes is slow."""
        dtype: np.dtype[Any] = np.dtype(getattr(importlib.import_module(self.module), self.name))
        return dtype


OPERATORS = {row["name"]: Operator(**row) for row in _core._operators}
ELEMENT_TYPES = {row["name"]: ElementType(**row) for row in _core._dtypes}
# By the name of the plain form.
NAN_FORMS = {op.plain: op for op in OPERATORS.values() if op.plain != op.name}
