"""The families that are not plain reductions: quantiles, weights, groups, windows and running totals."""

from .catalogue import FAMILIES, fresh_cases
from .check import Reference, result_dtype, sample_answer
from .family import Way

__all__ = ["FAMILIES", "Reference", "Way", "fresh_cases", "result_dtype", "sample_answer"]
