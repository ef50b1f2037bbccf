import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse.linalg

ROOT = Path(__file__).parents[2]


def run(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    return runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


def test_finite_elements(monkeypatch, capsys):
    """In a uniform plate the greatest temperature is 0.07367."""
    names = run(monkeypatch, "finite_elements.py", 40)
    assert "k = 1.0 in the disc: at most 0.0736," in capsys.readouterr().out
    names["assembly"].data = names["entries"](0.01)
    assert names["u"] == pytest.approx(scipy.sparse.linalg.spsolve(names["assembly"].tocsc(), names["load"]), abs=1e-6)


def test_truncated_svd(monkeypatch, capsys):
    path = ROOT / "matrices" / "links.mtx"
    names, dense = run(monkeypatch, "truncated_svd.py", path, 3), scipy.io.mmread(path, spmatrix=False).toarray()
    printed = np.array(capsys.readouterr().out.split(), float)
    assert printed == pytest.approx(np.linalg.svd(dense, compute_uv=False)[:3], rel=1e-3)
    u, s, vh = names["truncated_svd"](names["weft"].mmread(path), 3)
    np.testing.assert_allclose(dense @ vh.T, u * s, atol=1e-10)
