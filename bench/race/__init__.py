"""Races tilereduce against NumPy, PyTorch, JAX and ONNX Runtime: `python -m bench.race --help`."""
