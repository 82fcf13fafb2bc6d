"""Holds every contender to one instruction set, through the variables that each reads as it starts."""

import importlib

# These choose their kernels from the CPU's features, or have only one build, and read no such variable.
UNFORCED = ("onnxruntime", "bottleneck", "reducers", "polars")


def environment_for(isa: str) -> dict[str, str]:
    """Only AVX2 is forced on the peers. With any other instruction set, they keep their best."""
    ours = {"TILEREDUCE_ISA": isa}  # which the bare pass follows too
    if isa != "avx2":
        return ours
    dispatched = importlib.import_module("numpy._core._multiarray_umath").__cpu_dispatch__
    return ours | {
        "NPY_DISABLE_CPU_FEATURES": " ".join(name for name in dispatched if name.startswith(("AVX512", "X86_V4"))),
        "OPENBLAS_CORETYPE": "Haswell",
        "ATEN_CPU_CAPABILITY": "avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "",
        "MOJAGG_CPU_DISPATCH": "v3",
    }


def describe_forcing(isa: str, peers: list[str]) -> str:
    if isa != "avx2":
        return f"{isa} forced on tilereduce alone"
    unforced = [name for name in peers if name in UNFORCED]
    return "AVX2 forced on all" + (f" but {', '.join(unforced)}, which cannot be forced" if unforced else "")
