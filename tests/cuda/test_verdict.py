"""The GPU benchmark's cases and its judgement, on made-up times."""

import pytest

from race import gpu


def test_only_the_first_axis_is_scaled():
    case = gpu.Case("rows", "sum", "float32", (10, 3), (1,), "C")
    assert gpu.as_row(gpu.scaled(case, 1000)) == "rows,sum,float32,90x3,1,C\n"


@pytest.mark.parametrize(
    ("ours", "peer", "text"),
    [(1.2, 1.2, None), (1.2, None, None), (1.2, 1.1, "not 0.95x"), (1.3, 9, "80%"), (1.5, 2.6, "not 2x")],
)
def test_targets(ours, peer, text):
    missed = gpu.misses({"case": {"floor": 1, "ours": ours} | ({"torch": peer, "cupy": 2 * peer} if peer else {})})
    assert text in missed[-1] if text else not missed
