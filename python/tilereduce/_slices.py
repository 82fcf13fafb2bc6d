"""Tells a result that is not finite for lack of elements from one that infinities made so."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce import _core
from tilereduce._glue import axes_in


def has_short_slice(
    result: NDArray[Any], a: NDArray[Any], reduced: int, where: NDArray[Any], too_few: float, skips_nan: bool
) -> bool:
    axes = axes_in(reduced, a.ndim)
    where = np.broadcast_to(where, a.shape)

    def is_short(part: tuple[Any, ...]) -> bool:
        if not skips_nan:
            return bool(_core.min(_core.count_nonzero(where[part], axes)) <= too_few)
        # About a finite centre, an infinity gives inf. Only a lack of elements gives NaN.
        squares = _core._reduce_partial("nanvar", a[part], axes, ddof=too_few, where=where[part], mean=0)
        return bool(np.isnan(_core.max(squares)))

    # The first suspect nearly always settles it, which spares data with empty slices a second pass.
    kept_shape = [1 if axis in axes else size for axis, size in enumerate(a.shape)]
    first = np.unravel_index(_core.argmax(result), kept_shape)
    suspect = (slice(None) if axis in axes else slice(index, index + 1) for axis, index in enumerate(first))
    return is_short((*suspect, ...)) or is_short((...,))
