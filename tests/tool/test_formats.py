"""Files that SciPy and NumPy write must read as those two read them."""

import io
import os
import resource
import sys
import unittest
import zipfile

from harness import ToolTest, entries, needs_archives

try:
    import numpy as np
    import scipy.io
    from scipy import sparse
except ImportError:
    print("skipped: this needs SciPy")
    sys.exit(77)

RANDOM = np.random.default_rng(1)


def sample(dtype=float, shape=(12, 18)):
    dense = RANDOM.normal(size=shape) * 50 * (RANDOM.random(shape) < 0.3)
    if np.dtype(dtype).kind == "c":
        dense = dense * (1 + 0.3j)
    return (abs(dense) if np.dtype(dtype).kind == "u" else dense).astype(dtype)


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def petsc(*objects, integer=">i4"):
    """As PETSc's other configurations write it. tests/market/petsc.c has files from PETSc itself."""
    parts = []
    for a in objects:
        if sparse.issparse(a):
            integers, values = [1211216, *a.shape, a.nnz, *np.diff(a.indptr), *a.indices], a.data
        else:
            integers, values = [1211216, *a.shape, -1] if a.ndim == 2 else [1211214, len(a)], a
        parts += [np.array(integers, integer).tobytes(), values.astype(values.dtype.newbyteorder(">")).tobytes()]
    return b"".join(parts)


class FormatTest(ToolTest):
    def reads(self, content, want, *options):
        shape, found = entries(self.weft("convert", self.put("file", content), "-", *options).stdout)
        got = np.zeros(shape, complex)
        for (i, j), value in found.items():
            got[i - 1, j - 1] = value
        np.testing.assert_array_equal(got, np.reshape(want, (len(want), -1)), strict=False)
        self.assertEqual(list(found), sorted(found))

    def refuses(self, content, cause, *options):
        self.refused(f"^weft: file.*{cause}", "info", self.put("file", content), *options)


@needs_archives
class Npz(FormatTest):
    def test_every_layout(self):
        for dtype in float, complex:
            a = sample(dtype)
            blocks, diagonals = sparse.bsr_matrix(a, blocksize=(2, 3)), sparse.dia_matrix(a)
            for matrix in sparse.csr_matrix(a), sparse.csc_matrix(a), sparse.coo_matrix(a), blocks, diagonals:
                self.reads(saved(sparse.save_npz, matrix, compressed=dtype is float), a)
            for matrix in blocks, diagonals:
                matrix.data = np.asfortranarray(matrix.data)
                self.reads(saved(sparse.save_npz, matrix), a)

    def test_every_type(self):
        for dtype in "? i1 u1 i2 u2 i4 u4 i8 u8 f4 c8".split():
            a = sparse.csr_matrix(sample(dtype))
            a.indices, a.indptr = a.indices.astype(np.int64), a.indptr.astype(np.int64)
            self.reads(saved(sparse.save_npz, a), a.toarray())

    def test_arrays_that_grow_several_times(self):
        a = sample(shape=(400, 400))
        self.reads(saved(sparse.save_npz, sparse.csr_matrix(a)), a.astype("f4"), "-p", "f32")

    def test_unsorted_duplicates_and_empty_matrices(self):
        a = sparse.csr_matrix(([1.0, 2, 4, 8], [2, 0, 2, 1], [0, 3, 3, 4]), (3, 3))
        self.reads(saved(sparse.save_npz, a), a.toarray())
        for kind in "csr", "csc", "coo", "bsr", "dia":
            self.reads(saved(sparse.save_npz, sparse.csr_matrix((2, 3)).asformat(kind)), np.zeros((2, 3)))

    def test_vectors(self):
        b = sample(shape=(9,))
        for content in saved(np.savez, b), saved(np.savez_compressed, data=b):
            self.reads(content, b)
        self.refuses(saved(np.savez, b=b, x=b), "either b.npy or x.npy")

    @unittest.skipIf(tuple(map(int, scipy.__version__.split(".")[:2])) < (1, 16), "SciPy saves no sparse vectors")
    def test_sparse_vectors(self):
        b = sample(shape=(20,))
        for vector in sparse.coo_array(b), sparse.csr_array(b):
            self.reads(saved(sparse.save_npz, vector), b)

    def test_arrays_that_disagree(self):
        good = {"format": "csr", "shape": (2, 2), "data": [1.0, 2], "indices": [0, 1], "indptr": [0, 1, 2]}
        self.reads(saved(np.savez, **good), [[1, 0], [0, 2]])
        for change, cause in (
            ({"indices": [0, 2]}, "2, in the indices, is out of range"),
            ({"indices": [0, -1]}, "-1, in the indices"),
            ({"indices": [0, 1 << 32]}, "4294967296, in the indices"),
            ({"indices": [0]}, "1 indices for 2 entries"),
            ({"indices": [0.0, 1]}, "not integers"),
            ({"indptr": [0, 2, 1]}, "must rise"),
            ({"indptr": [0, 1, 3]}, "must rise"),
            ({"indptr": [0, 2]}, "the shape calls for 3"),
            ({"shape": (2, -2)}, "negative"),
            ({"shape": (2, 2, 2)}, "3 axes"),
            ({"format": "lil"}, "not csr"),
            ({"format": "coo"}, "no member row.npy"),
            ({"format": None}, "no member format.npy"),
        ):
            self.refuses(saved(np.savez, **{k: v for k, v in {**good, **change}.items() if v is not None}), cause)
        self.refuses(saved(np.savez, **good), "not an edge list", "--format=edges")

    def test_a_changed_value_fails_the_checksum(self):
        content = saved(sparse.save_npz, sparse.csr_matrix([[1.5]]), compressed=False)
        self.refuses(content.replace(np.float64(1.5).tobytes(), np.float64(2.5).tobytes()), "damaged")

    def test_inside_another_archive(self):
        a, packed = sample(), io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("README", "A matrix")
            archive.writestr("a", saved(sparse.save_npz, sparse.csr_matrix(a)))
        self.reads(packed.getvalue(), a)


class Npy(FormatTest):
    def test_orders_and_types(self):
        for a in sample(), np.asfortranarray(sample(">c8")), sample(">i2", (7,)), sample(">f8", (7,)):
            self.reads(saved(np.save, a), a)
        self.reads(saved(np.lib.format.write_array, np.eye(2), version=(2, 0)), np.eye(2))

    def test_refusals(self):
        self.refuses(saved(np.save, sparse.eye(2)), "save_npz")
        self.refuses(saved(np.save, np.ones(2, "f2")), '"<f2".*astype')
        self.refuses(saved(np.save, np.ones((1, 1, 1))), "3 axes")
        self.refuses(saved(np.save, np.ones(2))[:-1], "cut short")
        self.refuses(saved(np.save, np.ones(2)) * 2, "more after")
        self.refuses(saved(np.save, [1e300]), "too large for single", "-p", "f32")
        self.refuses(saved(np.save, [1j]), "choose cf64", "-p", "f64")


class Petsc(FormatTest):
    def test_wide_indices_and_complex_values(self):
        for integer, dtype in (">i4", complex), (">i8", float), (">i8", complex):
            a, b = sample(dtype), sample(dtype, (12,))
            both = petsc(sparse.csr_matrix(a), b, integer=integer)
            self.reads(both, a)
            self.reads(both, b, "--format=table")
            self.reads(petsc(a, integer=integer), a)

    def test_refusals(self):
        a = sparse.csr_matrix(sample())
        for content in petsc(a)[:-3], petsc(a) + b"\1", petsc(a.astype("f4")):
            self.refuses(content, "cut short, or from a PETSc of another precision")
        self.refuses(petsc(a)[:30], "cut short")


class Text(FormatTest):
    def test_harwell_boeing(self):
        for dtype in float, int:
            scipy.io.hb_write(self.folder / "a.rua", sparse.csc_matrix(sample(dtype, (15, 15))))
            self.reads(self.get("a.rua"), scipy.io.hb_read(self.folder / "a.rua").toarray())

    def test_savetxt(self):
        for a in sample(shape=(5,)), sample(), sample(complex), sample(complex, (5,)):
            for delimiter in " ", ",":
                self.reads(saved(np.savetxt, a, delimiter=delimiter, header="run 7"), a, "--format=table")

    def test_triplets(self):
        a = sparse.coo_matrix(sample(complex) + np.eye(12, 18, 6))
        self.reads(saved(np.savetxt, np.c_[a.row + 1, a.col + 1, a.data.real]), a.toarray().real, "--format=triplets")
        self.reads(
            saved(np.savetxt, np.c_[a.row + 1, a.col + 1, a.data.real, a.data.imag]), a.toarray(), "--format=triplets"
        )


@unittest.skipIf(os.environ.get("WEFT_SANITIZE") == "1", "the sanitizers need a large address space")
class Claims(FormatTest):
    def test_memory_follows_the_content_and_not_the_header(self):
        def small_memory():
            resource.setrlimit(resource.RLIMIT_DATA, (128 << 20, 128 << 20))

        n = 30_000_000
        header = saved(np.lib.format.write_array_header_1_0, {"descr": "<f8", "fortran_order": False, "shape": (n,)})
        for content, cause in (
            (header + bytes(100000), "cut short"),
            (np.array([1211214, n, 0, 0], ">i4").tobytes(), "cut short"),
            (np.array([1211216, 2 * n, 9, 9, 1], ">i4").tobytes(), "cut short"),
            (np.array([1211216, 1, 9, 2 * n, 2 * n, 1], ">i4").tobytes(), "cut short"),
            (f"title\n3 1 1 1\nrua 9 {n} 9 0\n(1I9) (1I9) (1E9.2)\n1\n", "ends before"),
            (f"title\n3 1 1 1\nrua 9 1 {n} 0\n(1I9) (1I9) (1E9.2)\n1\n{n + 1}\n1\n", "ends before"),
            ("1 " * 100000 + "\n" * 100000 + "1\n", "missing"),
        ):
            words = "info", self.put("file", content), "--format=table"
            self.refused(cause, *words, preexec_fn=small_memory, env={"OMP_NUM_THREADS": "1"})


if __name__ == "__main__":
    unittest.main()
