"""What the tests of the command and of the Python package share."""

import sys
import unittest
from pathlib import Path

import numpy as np


def read_case(name):
    """The steps, temperature, power and expected result that prepare.cpp wrote."""
    content = Path(f"{name}.case").read_bytes()
    steps, rows, columns = np.frombuffer(content, np.int32, 3).tolist()
    return steps, *np.frombuffer(content, np.float32, offset=12).reshape(3, rows, columns)


def check_close(got, expected):
    assert got.shape == expected.shape, got.shape
    np.testing.assert_allclose(got, expected, rtol=2e-5)


def main(check_hotspot):
    part = sys.argv[1]
    if part == "interface":
        unittest.main(argv=[sys.argv[0], "-v"])
    elif Path(f"{part}.case").exists():
        check_hotspot(*read_case(part))
    else:
        sys.exit(77)
