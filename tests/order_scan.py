"""The order in which tilereduce adds the elements of moving windows and running totals, as an executable definition.

Each function moves along axis 0, and the library returns exactly these bits. Maxima and minima do not depend on order.
"""

import numpy as np

LONGEST_DIRECT, MAX_PIECE_BYTES, MIN_PIECE, ROWS_PER_MIDDLE = 4, 512, 32, 32
QUAD, STRETCH, SEGMENT = 4, 32, 2048


def narrow(result, dtype):
    """Results reach a 16-bit type through float32."""
    return (result if np.dtype(dtype).itemsize == 8 else result.astype(np.float32)).astype(dtype)


def add_to_pair(high, low, total):
    """Add to a sum that keeps its rounding error."""
    term = low + total
    rounded = high + term
    taken = rounded - high
    error = (high - (rounded - taken)) + (term - taken)
    return rounded, np.where(np.isnan(error), 0, error)


def running_totals(x, keeps_errors):
    zero = np.zeros(x.shape[1:])
    carry, segment, stretch = (zero, zero), (zero, zero), zero
    padded = np.concatenate([x, np.zeros((-len(x) % QUAD, *x.shape[1:]))])
    results = np.empty_like(padded)
    for end in range(QUAD, len(padded) + 1, QUAD):
        a, b, c, d = padded[end - QUAD : end]
        inner = stretch + np.array([a, a + b, (a + b) + c, (a + b) + (c + d)])
        results[end - QUAD : end] = carry[0] + (carry[1] + (segment[0] + (segment[1] + inner)))
        stretch = inner[-1]
        if keeps_errors and end % STRETCH == 0:
            segment, stretch = add_to_pair(*segment, stretch), zero
        if end % SEGMENT == 0:
            carry = add_to_pair(*carry, segment[0]) if keeps_errors else (carry[0] + stretch, zero)
            segment, stretch = (zero, zero), zero
    return results[: len(x)]


@np.errstate(all="ignore")
def ordered_cumsum(x, skip_nan=False):
    """Floats are added in float64. A result that is not finite is recomputed on scaled-down values."""
    wide = x.astype(np.float64)
    wide = np.where(np.isnan(wide) & skip_nan, 0, wide)
    plain, rescued = (running_totals(wide * scale, x.itemsize == 8) / scale for scale in (1.0, 2.0**-64))
    return narrow(np.where(np.isfinite(plain), plain, rescued), x.dtype)


def piece_length(window, most):
    """A short window is one piece. A long one has the pieces that leave it the least extra work for each result."""
    if window <= most:
        return window
    lengths = [rows for rows in range(min(most, window // 2), MIN_PIECE - 1, -1) if window % rows < MIN_PIECE]
    return min(lengths, key=lambda rows: (window % rows + ROWS_PER_MIDDLE) / rows)


def sums_so_far(terms):
    """From +0, one row after another. Row i has the first i terms."""
    return np.add.accumulate(np.concatenate([np.zeros((1, *terms.shape[1:])), terms]))


def first_present(values, present):
    return np.take_along_axis(values, present.argmax(0)[None], 0)[0]


def halves(x):
    """Stack 64-bit integers as the nearest multiple of 2^32 and the rest, and anything else as float64 and 0."""
    if x.dtype.kind not in "iu" or x.itemsize < 8:
        return np.stack([x.astype(np.float64), np.zeros(x.shape)], -1)
    low = x.astype(np.int32)
    return np.stack([((x >> 32).astype(np.float64) + (low < 0)) * 2.0**32, low.astype(np.float64)], -1)


class Sum:
    """The state is the sums of the two halves. A summary is that state, an unused centre, and a count."""

    def terms(self, values, shift, offset):
        return values

    def summary(self, state, count, shift):
        return state, shift, np.zeros_like(count), count

    def merge(self, a, b):
        return a[0] + b[0], a[1], a[2], a[3] + b[3]


class Variance:
    """The state is the sums of the squared deviations and of the deviations, from `offset` beyond the element `shift`.
    A summary is measured from its own mean."""

    def terms(self, values, shift, offset):
        deviations = (values - shift).sum(-1, keepdims=True) - offset
        return np.concatenate([deviations**2, deviations], -1)

    def summary(self, state, count, shift):
        offset = state[..., 1:] / np.maximum(count, 1)
        return self.only_squares(state[..., :1] - state[..., 1:] * offset), shift, offset, count

    def only_squares(self, squares):
        return np.concatenate([squares, np.zeros_like(squares)], -1)

    def merge(self, a, b):
        (a_state, a_shift, a_offset, a_count), (b_state, b_shift, b_offset, b_count) = a, b
        shift = np.where(a_count > 0, a_shift, b_shift)
        apart = ((np.where(b_count > 0, b_shift, shift) - shift).sum(-1, keepdims=True) + b_offset) - a_offset
        moved = apart * (b_count / np.maximum(a_count + b_count, 1))
        return (
            (a_state + b_state) + self.only_squares(moved * a_count * apart),
            shift,
            a_offset + moved,
            a_count + b_count,
        )


def window_states(kind, values, present, before, after, most):
    """The state and the count of the window from i - before to i + after, for each i. scan_loops.h in the sources
    has a drawing of its three parts."""
    window = before + 1 + after
    rows = piece_length(window, most)
    middle_pieces = window // rows - 1 if window > most else 0
    margin = [(window + rows, window + rows)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, margin), np.pad(present, margin)

    def take(start, count):
        return [each[window + rows + start :][:count] for each in padded]

    def terms(part, shift, offset=0.0):
        return np.where(part[1], kind.terms(part[0], shift, offset), 0)

    if window <= LONGEST_DIRECT and isinstance(kind, Sum):  # Each is added by itself, from its last element back.
        parts = [take(after - back, len(values)) for back in range(window)]
        return sum(terms(part, 0.0) for part in parts), sum(part[1][..., 0] for part in parts)

    summaries = {}

    def summary(piece, pieces):
        """Of the entering rows of `pieces` pieces, up to this one."""
        if (piece, pieces) in summaries:
            return summaries[piece, pieces]
        if pieces == 1:
            part = take(piece * rows + after, rows)
            shift = np.where(part[1].any(0), first_present(*part), 0)
            even, odd = (sums_so_far(terms(part, shift)[start::2])[-1] for start in (0, 1))
            merged = kind.summary(even + odd, part[1].sum(0, np.float64), shift)
        else:
            last = 1 if pieces % 2 else pieces // 2
            merged = kind.merge(summary(piece - last, pieces - last), summary(piece, last))
        return summaries.setdefault((piece, pieces), merged)

    states, counts = [], []
    for piece in range(-(-len(values) // rows)):
        leaving, entering = (
            take(piece * rows - before, window - 1 - middle_pieces * rows),
            take(piece * rows + after, rows),
        )
        middle, shift, offset, count = summary(piece - 1, middle_pieces) if middle_pieces else (0.0, 0.0, 0.0, 0)
        shift = np.where(count > 0, shift, first_present(*entering))
        prefixes = sums_so_far(terms(entering, shift, offset))[1:]
        suffixes = sums_so_far(terms(leaving, shift, offset)[::-1])[::-1][:rows] + middle
        later_counts = count + entering[1].cumsum(0)
        if len(leaving[0]):  # A window that has only leaving elements is measured from the last of them.
            last = first_present(leaving[0][::-1], leaving[1][::-1])
            suffixes = np.where(later_counts > 0, suffixes, sums_so_far(terms(leaving, last)[::-1])[::-1][:rows])
        states.append(suffixes + prefixes)
        counts.append(later_counts + sums_so_far(leaving[1][::-1])[::-1][:rows])
    return np.concatenate(states)[: len(values)], np.concatenate(counts)[: len(values), ..., 0]


@np.errstate(all="ignore")
def ordered_moving(op, x, window, min_count=None, center=False, ddof=0):
    """`op` is sum, mean, var, std or a nan form. A float64 result out of range is recomputed on scaled values."""
    plain, skip_nan = op.removeprefix("nan"), op.startswith("nan")
    is_variance, is_float = plain in ("var", "std"), x.dtype.kind not in "biu"
    after = (window - 1) // 2 if center else 0
    before, after = min(window - 1 - after, len(x) - 1), min(after, len(x) - 1)
    kind = Variance() if is_variance else Sum()
    most = MAX_PIECE_BYTES // (4 if is_float and x.itemsize < 8 else 8)
    values = halves(x)
    present = ~(np.isnan(values[..., :1]) & skip_nan)

    def quotient(dividend, divisor):
        return dividend * (1 / divisor) if is_float and x.itemsize < 8 else dividend / divisor

    def attempt(scale):
        state, count = window_states(kind, values * scale, present, before, after, most)
        enough = count >= (window if min_count is None else min_count)
        if is_variance:
            enough &= (count > ddof) | (not skip_nan)
            variance = quotient(state[..., 0] * count - state[..., 1] ** 2, count * np.maximum(count - ddof, 0))
            result = np.sqrt(variance) / scale if plain == "std" else variance / scale / scale
        else:
            result = quotient(state.sum(-1), count if plain == "mean" else 1) / scale
        return np.where(enough, result, np.nan)

    result = attempt(1.0)
    if x.dtype == np.float64:
        shrunk = attempt(2.0**-600 if is_variance else 2.0**-64)
        result = np.where(~np.isfinite(result) & ~np.isnan(shrunk), shrunk, result)
    if x.dtype == np.float64 and is_variance:
        enlarged = attempt(2.0**600)
        lost = ~(result >= (2.0**-400 if plain == "std" else 2.0**-800))
        result = np.where(
            lost & np.where(np.isfinite(result), np.isfinite(enlarged), ~np.isnan(enlarged)), enlarged, result
        )
    return narrow(result, x.dtype if is_float else np.float64)
