import bz2
import gzip
import io
import lzma
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import weft
from samples import assert_holds, assert_same, rectangle

TEXT = b"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 3\n2 1 4\n"


@pytest.mark.parametrize("name", ["links", "plate", "ring", "tiny"])
def test_reads_what_scipy_reads(name):
    path = Path(__file__).parents[2] / "matrices" / f"{name}.mtx"
    np.testing.assert_array_equal(weft.mmread(path).tocsr().toarray(), scipy.io.mmread(path, spmatrix=False).toarray())


@pytest.mark.parametrize("suffix, module", [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files(tmp_path, suffix, module):
    path = tmp_path / f"a.mtx{suffix}"
    path.write_bytes(module.compress(TEXT))
    assert_same(weft.mmread(str(path)) @ np.array([1.0, 10]), [43.0, 4])
    path.write_bytes(module.compress(TEXT)[:-4])
    with pytest.raises(EOFError):
        weft.mmread(path)


def test_file_objects_and_options():
    a = weft.mmread(io.BytesIO(TEXT), "cpu", dtype="float32")
    assert "2x2 of float32 on cpu, 3 entries" in repr(a)
    a.update([1, 2, 3])
    assert_same(a.tocsr().toarray(), np.array([[1, 2], [3, 0]], "float32"))


def test_errors(tmp_path):
    with pytest.raises(FileNotFoundError):
        weft.mmread(tmp_path / "a.mtx")
    (tmp_path / "a.mtx").write_bytes(TEXT.replace(b"4", b"\xff"))
    with pytest.raises(ValueError, match=r"a\.mtx.*4"):
        weft.mmread(tmp_path / "a.mtx")
    with pytest.raises(TypeError, match="binary mode"):
        weft.mmread(io.StringIO(TEXT.decode()))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("name", ["download", "a.mtx.gz"])
def test_a_file_is_read_by_its_content(tmp_path, pack, name):
    (tmp_path / name).write_bytes(pack(TEXT))
    assert_same(weft.mmread(tmp_path / name).toarray(), [[3.0, 4], [4, 0]])


def test_text_without_a_banner_needs_its_format():
    with pytest.raises(ValueError, match='"triplets"'):
        weft.mmread(io.BytesIO(b"1 2 5\n2 1 6\n"))
    assert_same(weft.mmread(io.BytesIO(b"1 2 5\n2 1 6\n"), format="triplets").toarray(), [[0.0, 5], [6, 0]])


def test_anything_with_read_serves():
    assert weft.mmread(SimpleNamespace(read=io.BytesIO(TEXT).read)).nnz == 3
    with pytest.raises(ZeroDivisionError):
        weft.mmread(SimpleNamespace(read=lambda _: 1 / 0))


def test_scipys_npz(tmp_path):
    scipy.sparse.save_npz(tmp_path / "a.npz", rectangle("complex64").tocsc())
    try:
        a = weft.mmread(tmp_path / "a.npz", dtype="complex64")
    except RuntimeError as error:
        assert "libarchive" in str(error)
        pytest.skip(str(error))
    assert_holds(a, rectangle("complex64"))
