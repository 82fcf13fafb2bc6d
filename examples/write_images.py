"""Writes a batch of noisy, sunset-coloured images as a .npy file for `make demo`. Needs only the standard library."""

import random
import sys
from pathlib import Path

SHAPE = (32, 512, 512, 3)
CHANNEL_RANGES = [(160, 256), (60, 180), (0, 90)]


def main(path: str) -> None:
    pixel_count = SHAPE[0] * SHAPE[1] * SHAPE[2]
    generator = random.Random(0)
    pixels = bytearray(3 * pixel_count)
    for channel, (low, high) in enumerate(CHANNEL_RANGES):
        levels = bytes(low + noise * (high - low) // 256 for noise in range(256))
        pixels[channel::3] = generator.randbytes(pixel_count).translate(levels)
    header = repr({"descr": "|u1", "fortran_order": False, "shape": SHAPE}).ljust(117).encode() + b"\n"
    Path(path).write_bytes(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + pixels)
    print(f"{path}: uint8 {SHAPE}, that is (image, row, column, colour)")


if __name__ == "__main__":
    main(sys.argv[1])
