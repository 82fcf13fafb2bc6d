"""The order in which tilereduce adds and multiplies the floats of a group, as an executable definition.

The positions are cut into segments. In each, a group takes its elements in turn, and its totals from the segments are
then joined in turn. An operator's other arithmetic is that of order.py, with these sums in place of the tree. `x` and
`labels` are vectors: a tensor's labelled axes count as their C-order flattening, and its slices do not meet.
"""

import numpy as np

from order import RESCALE, degrees_of_freedom, mean_square, widen

MOST_SEGMENTS = 64
LEAST_SEGMENT = 4096


def segments_of(x, labels, group, groups):
    """The elements of a group in each segment. There is a power of two of segments, and only the last may be short."""
    count = MOST_SEGMENTS
    while count > 1 and (count * LEAST_SEGMENT > len(x) or count**3 * groups > 4 * len(x)):
        count //= 2
    length = max(1, -(-len(x) // count))
    return [x[first : first + length][labels[first : first + length] == group] for first in range(0, len(x), length)]


def running(terms):
    return np.add.accumulate(np.concatenate([[-0.0], terms]))


def with_errors(terms):
    """The sum, and the rounding error of each addition: exact unless the term is the larger operand."""
    sums = running(terms)
    return sums[-1], terms - (sums[1:] - sums[:-1])


def total(segments):
    """Terms of float32 are added in float64. Those of float64 have their errors added up too, and added at the end."""
    if segments[0].dtype == np.float32:
        return np.float32(running([running(terms)[-1] for terms in segments])[-1])
    parts = [with_errors(terms) for terms in segments]
    whole, joining = with_errors(np.array([own for own, _ in parts]))
    errors = running(np.ravel([(join, running(own)[-1]) for join, (_, own) in zip(joining, parts, strict=True)]))[-1]
    return whole + errors if abs(errors) > 0 else whole


def quotient(segments, divisor):
    """A sum that overflows is recomputed on scaled-down values."""
    kind = segments[0].dtype.type
    scale = kind(1 if np.isfinite(total(segments)) else RESCALE)
    return kind(np.float64(total([terms / scale for terms in segments]) + kind(0)) / divisor) * scale


def numbers_of(segments, skip_nan):
    """A NaN that is left out adds +0, which changes no bit of a result."""
    return [terms[~np.isnan(terms)] for terms in segments] if skip_nan else segments


def each_group(reduce_group):
    @np.errstate(all="ignore")
    def reduce(x, labels, groups, skip_nan=False, **keywords):
        every = (numbers_of(segments_of(widen(x), labels, group, groups), skip_nan) for group in range(groups))
        return np.array([reduce_group(segments, **keywords) for segments in every]).astype(x.dtype)

    return reduce


@each_group
def ordered_sum(segments):
    return quotient(segments, 1)


@each_group
def ordered_mean(segments):
    return quotient(segments, np.float64(sum(map(len, segments))))


@each_group
def ordered_prod(segments):
    """In float64, for products that stay in its range. Others keep these bits, with an unbounded exponent."""
    products = [np.multiply.accumulate([1.0, *terms.astype(np.float64)])[-1] for terms in segments]
    return segments[0].dtype.type(np.multiply.accumulate(products)[-1])


@each_group
def ordered_var(segments, root=False):
    """order.py's corrected two-pass variance, from the mean of the whole group. This omits its moves and rescues."""
    count = np.float64(sum(map(len, segments)))
    deviations = [terms - quotient(segments, count) for terms in segments]
    offset, squares = np.float64(total(deviations)), np.float64(total([d * d for d in deviations]))
    corrected = np.array(squares - offset * (offset * (1 / count))).astype(segments[0].dtype)
    return mean_square(corrected, 1.0, degrees_of_freedom(count, 0), root)
