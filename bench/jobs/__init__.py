"""Whole jobs, written for NumPy or xarray alone, that are timed with and without tilereduce.accelerate().

A job is a module with:

load(scale)   its data, of the published size if `scale` is 1
STEPS         by name, the functions that take the data and return an answer
VARIANTS      optional: by name, the functions that turn the data into another form, for `job:variant`
RIVALS        optional: by name, the makers of contexts. Without the line, a step counts as its quickest in any of them.
TOLERANCE     optional: by how much the two answers may differ, as a share of their largest magnitude
"""
