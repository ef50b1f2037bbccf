"""The solvers' iteration counts beside SciPy's, which this prints."""

import inspect
import sys
import unittest

from harness import ToolTest

try:
    import numpy as np
    from scipy import io, sparse
    from scipy.sparse import linalg
except ImportError:
    print("skipped: this needs SciPy")
    sys.exit(77)

RTOL = 1e-8
CASES = {
    "cg": ["poisson5:60", "poisson7:16", "heat27:10", "mesh:8"],
    "bicgstab": ["heat7:16", "flow5:60", "flow27:10", "mesh:8"],
    "gmres": ["poisson7:16", "flow5:60", "flow27:10", "mesh:8"],
}


def scipy_iterations(method, a, b, preconditioner):
    solve, calls = getattr(linalg, method), []
    options = {"rtol" if "rtol" in inspect.signature(solve).parameters else "tol": RTOL, "atol": 0}
    if method == "gmres":
        options.update(restart=30, callback_type="pr_norm")
    if preconditioner == "jacobi":
        options["M"] = sparse.diags(1 / a.diagonal())
    x, failure = solve(a, b, callback=lambda now: calls.append(np.copy(now)), **options)
    assert not failure
    # There is no call for a last iteration of BiCGStab that ends half-way, and changes x all the same.
    return len(calls) + (method == "bicgstab" and not np.array_equal(x, calls[-1]))


class Scipy(ToolTest):
    def compare(self, method, name, a, b):
        io.mmwrite(str(self.folder / "a.mtx"), a, precision=17)
        io.mmwrite(str(self.folder / "b.mtx"), b[:, None], precision=17)
        for preconditioner in "none", "jacobi":
            options = f"--method={method}", f"--preconditioner={preconditioner}", f"--rtol={RTOL}"
            ours = self.json("solve", "a.mtx", "--b=b.mtx", *options)["iterations"]
            theirs = scipy_iterations(method, a, b, preconditioner)
            print(f"{method:9}{preconditioner:7}{name:20} Weft {ours:4}  SciPy {theirs:4}")
            self.assertLessEqual(abs(ours - theirs), 0.1 * theirs)

    def test_iteration_counts_are_within_a_tenth(self):
        random = np.random.default_rng(1)
        for method, names in CASES.items():
            for name in names:
                self.weft("generate", name, "-o", "a.mtx")
                a = sparse.csr_matrix(io.mmread(str(self.folder / "a.mtx")))
                self.compare(method, name, a, random.standard_normal(a.shape[0]))
            upper = 0.3j * sparse.triu(a, 1)
            b = random.standard_normal(a.shape[0]) + 1j * random.standard_normal(a.shape[0])
            self.compare(method, f"{name}, complex", a + upper + (upper.conj().T if method == "cg" else 0), b)


if __name__ == "__main__":
    unittest.main()
