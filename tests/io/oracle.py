"""oracle.py COPY_PROGRAM PART: checks Keel's files against NumPy and SciPy, in both directions.

Keel loads a file and saves it again; NumPy or SciPy must find the same values in both. The parts
named published_* take their files from KEEL_DATA_DIR, and exit with 77 (skipped) without it.
"""

import gzip
import itertools
import os
import subprocess
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

NUMBERS = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
STRUCTS = {"a": "Abc", "param": "Stable"}  # By the name of the first field.
FIELD_TYPES = {"pattern": "f8", "integer": "i8", "real": "f8", "complex": "c16"}
random = np.random.default_rng(1)


class RefusedError(Exception):
    pass


def keel(mode, source, *arguments):
    """Gives the path of Keel's copy."""
    target = Path("copy.mtx" if mode in ("coordinate", "pattern", "array") else "copy")
    command = [str(word) for word in (program, mode, source, target, *arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 1:
        raise RefusedError(result.stderr)
    result.check_returncode()
    return target


def expect_refusal(cause, *arguments):
    try:
        keel(*arguments)
    except RefusedError as error:
        assert cause in str(error), error
    else:
        raise AssertionError(f"not refused: {arguments}")


def expect_same(got, expected):
    """Bit for bit, in all the fields that `got` has."""
    assert got.shape == expected.shape, (got.shape, expected.shape)
    if got.dtype.names:
        for name in got.dtype.names:
            expect_same(got[name], expected[name])
    else:
        assert got.dtype == expected.dtype.newbyteorder("="), (got.dtype, expected.dtype)
        assert got.tobytes() == expected.astype(got.dtype).tobytes(), (got, expected)


def noise(dtype, shape):
    values = np.zeros(shape, dtype)
    if values.dtype.names:
        for name in values.dtype.names:
            values[name] = noise(values[name].dtype, values[name].shape)
    elif values.dtype.kind in "iu":
        values[...] = np.frombuffer(random.bytes(values.nbytes), dtype).reshape(shape)
    elif values.dtype.kind == "c":
        values[...] = random.normal(size=shape) + 1j * random.normal(size=shape)
    else:
        values[...] = random.normal(size=shape) * random.integers(2, size=shape)
    return values


def save(values, version=None):
    with open("original.npy", "wb") as file:
        np.lib.format.write_array(file, values, version)
    return Path("original.npy")


def through_npy(values, element, rank=None, version=None):
    rank = values.ndim if rank is None else rank
    return np.load(keel("npy", save(values, version), element, rank))


def is_lossless(stored, wanted):
    # NumPy calls it safe to round a 64-bit integer to a double.
    return np.can_cast(stored, wanted) and not (stored in ("i8", "u8") and wanted[0] in "fc")


def check_numpy():
    for code, byte_order, order in itertools.product(NUMBERS, "<>", "CF"):
        values = noise(byte_order + code, (3, 4, 5)).copy(order)
        expect_same(through_npy(values, code), values)

    shapes = [(), (0,), (1,), (3, 0, 2), (1, 7), (100_001,), (131, 300), (2, 3, 4, 130)]
    for shape, code, order in itertools.product(shapes, ["f4", "c16"], "CF"):
        values = noise(code, shape).copy(order)
        expect_same(through_npy(values, code), values)

    for version in [(1, 0), (2, 0), (3, 0)]:
        values = noise("i2", (5, 2))
        expect_same(through_npy(values, "i2", version=version), values)

    for stored, wanted in itertools.product(NUMBERS, NUMBERS):
        values = noise(stored, (50,))
        if is_lossless(stored, wanted):
            expect_same(through_npy(values, wanted), values.astype(wanted))
        else:
            expect_refusal("without loss", "npy", save(values), wanted, 1)

    for dtype, cause in [("U3", "strings"), ("S3", "strings"), ("O", "pickled"), ("M8[s]", "date")]:
        expect_refusal(cause, "npy", save(np.zeros(2, dtype)), "i8", 1)

    check_records()
    check_archives()


def check_records():
    inner = [("phase", ">c8"), ("flag", "?")]
    fields = [(("A title", "größe"), "f8"), ("label", "U5"), ("both", inner, (2,))]
    fields += [("grid", ">i2", (2, 3)), ("inner", inner)]
    for align, order, shape in itertools.product([False, True], "CF", [(), (0,), (70, 130)]):
        values = noise(np.dtype(fields, align=align), shape).copy(order)
        got = through_npy(values, "Nested")
        assert got.dtype.names == ("grid", "inner", "both", "größe")
        expect_same(got, values)

    values = noise("u1,f8", (9,))
    expect_same(through_npy(values, "tuple"), values)

    for order, shape in itertools.product("CF", [(3,), (5, 3), (1, 3), (4, 5, 3)]):
        values = noise("f4", shape).copy(order)
        expect_same(through_npy(values, "triple", rank=len(shape) - 1), values)


def check_archives():
    arrays = {"grid": noise("f8", (300, 200)).T, "naïve/name": noise("c8", (3,))}
    for write, mode in itertools.product([np.savez, np.savez_compressed], ["npz", "deflate"]):
        write("original.npz", **arrays)
        for name, values in arrays.items():
            copy = keel(mode, "original.npz", values.dtype.str[1:], values.ndim, name)
            expect_same(np.load(copy)[name], values)
            method = zipfile.ZIP_DEFLATED if mode == "deflate" else zipfile.ZIP_STORED
            assert [member.compress_type for member in zipfile.ZipFile(copy).infolist()] == [method]


def as_dense(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def check_matrix(path):
    *_, layout, field, symmetry = scipy.io.mminfo(str(path))
    element = FIELD_TYPES[field]
    expected = scipy.io.mmread(str(path))

    got = np.load(keel("rows", path, element))
    rows = (got["values"], got["indices"], got["offsets"])
    assert_array_equal(scipy.sparse.csr_matrix(rows, got["shape"]).toarray(), as_dense(expected))
    if layout == "coordinate":
        compressed = expected.tocsr()
        compressed.sum_duplicates()
        assert_array_equal(got["offsets"], compressed.indptr)
        assert_array_equal(got["indices"], compressed.indices)

    modes = ["pattern" if field == "pattern" else "coordinate"]
    if max(expected.shape) <= 100:
        modes.append("array")
    for mode, written in itertools.product(modes, {symmetry, "general"}):
        copy = str(keel(mode, path, element, written))
        written_field = "real" if (mode, field) == ("array", "pattern") else field
        assert scipy.io.mminfo(copy)[4:] == (written_field, written)
        assert_array_equal(as_dense(scipy.io.mmread(copy)), as_dense(expected))


def check_scipy():
    symmetries = {
        "general": lambda a: a[:5],
        "symmetric": lambda a: a + a.T,
        "skew-symmetric": lambda a: a - a.T,
        "hermitian": lambda a: a + a.conj().T,
    }
    for (field, code), symmetry in itertools.product(FIELD_TYPES.items(), symmetries):
        if (symmetry == "hermitian" and field != "complex") or (
            symmetry == "skew-symmetric" and field == "pattern"
        ):
            continue
        values = noise("i4" if field == "integer" else code, (9, 9)).astype(code)
        matrix = symmetries[symmetry](values * random.integers(2, size=(9, 9)))
        scipy.io.mmwrite("a.mtx", scipy.sparse.coo_matrix(matrix), field=field, symmetry=symmetry)
        check_matrix("a.mtx")
        Path("a.mtx.gz").write_bytes(gzip.compress(Path("a.mtx").read_bytes()))
        check_matrix("a.mtx.gz")
        # SciPy 1.10 writes the diagonal of such an array, which the format leaves out.
        if field != "pattern" and (field, symmetry) != ("complex", "skew-symmetric"):
            scipy.io.mmwrite("a.mtx", matrix, field=field, symmetry=symmetry)
            check_matrix("a.mtx")


def published(folder):
    if not os.environ.get("KEEL_DATA_DIR"):
        print("skipped: KEEL_DATA_DIR is not set")
        sys.exit(77)
    paths = sorted((data_folder / folder).iterdir())
    assert paths, f"no files in {folder}"
    for path in paths:
        print(path.name)
        yield path


def check_published_npy():
    for path in published("npy"):
        loaded = np.load(path)
        is_archive = path.suffix == ".npz"
        for name, values in loaded.items() if is_archive else [("", loaded)]:
            fields = values.dtype.names
            element = STRUCTS[fields[0]] if fields else values.dtype.str[1:]
            if values.dtype.kind in "SU":
                expect_refusal("strings", path.suffix[1:], path, "u1", values.ndim, name)
                continue
            copy = np.load(keel(path.suffix[1:], path, element, values.ndim, name))
            got = copy[name] if is_archive else copy
            assert sorted(got.dtype.names or []) == sorted(fields or [])
            expect_same(got, values)


def check_published_matrix_market():
    for path in published("matrix-market"):
        check_matrix(path)


if __name__ == "__main__":
    program = Path(sys.argv[1]).resolve()
    data_folder = Path(os.environ.get("KEEL_DATA_DIR", "")).resolve()
    warnings.simplefilter("ignore", UserWarning)  # NumPy remarks on old and new format versions.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        globals()[f"check_{sys.argv[2]}"]()
