"""Times small calls against each library's own: `python -m bench.race.overhead`."""

import timeit

import jax
import numpy as np
import torch

import tilereduce

CALLS = [
    ("NumPy, 100 float64", "tilereduce.sum(array)", "array.sum()"),
    (
        "NumPy, 10x10, `axis=1, keepdims=True`",
        "tilereduce.sum(matrix, 1, keepdims=True)",
        "matrix.sum(1, keepdims=True)",
    ),
    ("NumPy, 100 float64, `where`", "tilereduce.sum(array, where=mask)", "array.sum(where=mask)"),
    ("PyTorch, 100 float32", "tilereduce.sum(tensor)", "tensor.sum()"),
    ("JAX, 100 float32", "tilereduce.sum(placed).block_until_ready()", "placed.sum().block_until_ready()"),
]


def main() -> None:
    array = np.ones(100)
    names = {
        "tilereduce": tilereduce,
        "array": array,
        "matrix": array.reshape(10, 10),
        "mask": np.arange(100) % 3 > 0,
        "tensor": torch.ones(100),
        "placed": jax.numpy.ones(100),
    }
    print("| Sum of | tilereduce, µs | Its own method, µs |\n| --- | --: | --: |")
    for label, *statements in CALLS:
        rounds = [[timeit.timeit(s, number=1000, globals=names) * 1e3 for s in statements] for _ in range(30)]
        ours, theirs = np.median(rounds, axis=0)
        print(f"| {label} | {ours:.2f} | {theirs:.2f} |")


if __name__ == "__main__":
    main()
