"""weft solve and weft bench --solve, on the CPU."""

import math
import os
import pty
import unittest

from harness import GENERAL, ROOT, ToolTest, entries, needs_archives

ARRAY = "%%MatrixMarket matrix array real general\n"
SPD = GENERAL + "2 2 4\n1 1 4\n1 2 1\n2 1 1\n2 2 3\n"
SHARED = ROOT.parent / "shared" / "matrices"


def column(text):
    return [complex(*map(float, line.split())) for line in text.splitlines()[2:]]


class Solve(ToolTest):
    def solve(self, *arguments, **options):
        return self.json("solve", "-d", "cpu", *arguments, **options)

    def assert_close(self, got, want):
        self.assertLess(max(abs(a - b) for a, b in zip(got, want, strict=True)), 1e-7)

    def test_each_method_writes_x_and_a_summary(self):
        a, b = self.put("a.mtx", SPD), self.put("b.mtx", ARRAY + "2 1\n6\n7\n")
        for method in "cg", "bicgstab", "gmres":
            done = self.weft("solve", a, "--b", b, "--method", method, "-o", "x.mtx")
            self.assertRegex(done.stdout, f"(?s){method}.*converged\niterations +2\nresidual.*time.*set-up")
            self.assertEqual(done.stderr, "")
            self.assert_close(column(self.get("x.mtx")), [1, 2])

    def test_x_alone_goes_to_standard_output(self):
        b = self.put("b.mtx", ARRAY.replace("real", "complex") + "2 1\n0 6\n0 7\n")
        done = self.weft("solve", "-", "-b", b, "-o", "-", input=SPD.encode())
        self.assert_close(column(done.stdout), [1j, 2j])
        self.assertIn("converged", done.stderr)

    def test_the_method_follows_the_symmetry_unless_it_is_named(self):
        methods = [self.solve(*words)["method"] for words in (["heat5:6"], ["flow5:6"], ["heat5:6", "--method=gmres"])]
        self.assertEqual(methods, ["cg", "bicgstab", "gmres"])

    def test_iteration_counts_are_near_those_recorded_from_scipy(self):
        for method, count in ("cg", 74), ("bicgstab", 51), ("gmres", 144):
            report = self.solve("poisson7:30", "--method", method, "--preconditioner=none")
            self.assertAlmostEqual(report["iterations"], count, delta=count / 10)

    def test_auto_says_what_it_chose_and_why(self):
        negative = self.put("a.mtx", GENERAL + "2 2 2\n1 1 -2\n2 2 -4\n")
        done = self.weft("solve", negative, "--b", self.put("b.txt", "2\n8\n"), "-o", "x.mtx")
        self.assert_close(column(self.get("x.mtx")), [-1, -2])
        self.assertRegex(done.stdout, r"method +(?!auto)\w+, preconditioner (?!auto).*\nreason +\w")

    def test_every_preconditioner(self):
        counts = {}
        for name in "none", "jacobi", "block-jacobi", "chebyshev", "amg", "ilu", "ic":
            report = self.solve("poisson5:40", "--preconditioner", name)
            self.assertEqual((report["preconditioner"], report["outcome"]), (name, "converged"))
            counts[name] = report["iterations"]
        self.assertLess(max(counts[name] for name in ("chebyshev", "amg", "ilu", "ic")), counts["none"])
        filled = self.solve("poisson5:40", "--preconditioner=ic", "--fill=2")
        self.assertTrue(filled["fill"] == 2 and filled["iterations"] < counts["ic"])

    def test_near_null_vectors_reach_multigrid(self):
        words = "poisson5:60", "--preconditioner=amg"
        constant = self.solve(*words, "--near-null", self.put("one.txt", "1\n" * 3600))
        linear = self.solve(*words, "--near-null", self.put("two.csv", "".join(f"1,{i % 60}\n" for i in range(3600))))
        self.assertEqual(constant["levels"][0]["rows"], 3600)
        self.assertEqual(linear["levels"][1]["rows"], 2 * constant["levels"][1]["rows"])
        self.assertRegex(self.weft("solve", *words).stdout, r"level 0 +3600 rows.*\nlevel 1 ")
        self.refused("--near-null is 2 x 1", "solve", *words, "--near-null", self.put("short.txt", "1\n1\n"))

    def test_several_right_hand_sides(self):
        a, b = self.put("a.mtx", SPD), self.put("b.csv", "load,wind,none\n6,4,0\n7,1,0\n")
        self.assertIn("for 3 right-hand sides", self.weft("solve", a, "--b", b, "-o", "x.mtx").stdout)
        self.assertEqual(self.get("x.mtx").splitlines()[1], "2 3")
        self.assert_close(column(self.get("x.mtx")), [1, 2, 1, 0, 0, 0])
        self.refused("right-hand side 2: ", "solve", a, "--b", self.put("b.txt", "6 nan\n7 1\n"), "-o", "y.mtx")
        self.assertNotIn("y.mtx", self.files())

    def test_a_named_triangle(self):
        a, b = self.put("a.mtx", GENERAL + "2 2 4\n1 1 2\n1 2 3\n2 1 1\n2 2 4\n"), self.put("b.txt", "2 4\n4 8\n")
        for words, x in (
            ("lower", [1, 0.75]),
            ("upper", [-0.5, 1]),
            ("unit-lower", [2, 2]),
            ("unit-upper", [-10, 4]),
            ("lower --op transpose", [0.5, 1]),
        ):
            done = self.weft("solve", a, "--b", b, "-o", "-", "--triangle", *words.split())
            self.assertEqual(column(done.stdout), x + [2 * value for value in x])
        self.assertEqual(self.solve(a, "--triangle=upper")["triangle_levels"], 2)
        self.refused("row 1", "solve", self.put("gap.mtx", GENERAL + "2 2 1\n1 1 1\n"), "--triangle=lower")
        self.refused("not finite in row 2", "solve", a, "--b", self.put("b.txt", "1\nnan\n"), "--triangle=lower")

    def test_options_that_do_not_go_together(self):
        for words, cause in (
            ("--triangle=lower --method=cg", "does not iterate"),
            ("--op=transpose", "needs --triangle"),
            ("--fill=1", "needs --preconditioner ilu or ic"),
            ("--near-null=v.txt --preconditioner=jacobi", "amg or auto"),
        ):
            self.refused(cause, "solve", "poisson5:3", *words.split(), status=2)

    def test_tolerances(self):
        self.assertTrue(1e-5 < self.solve("poisson5:30", "--rtol", "1e-3")["relative_residual"] <= 1e-3)
        self.assertTrue(1e-5 < self.solve("poisson5:30", "--atol", "1e-3")["residual"] <= 1e-3)
        self.assertTrue(1e-6 < self.solve("poisson5:30", "-p", "f32")["relative_residual"] <= 1e-4)

    def test_not_converging_fails_and_keeps_the_old_file(self):
        self.put("x.mtx", "old")
        done = self.weft("solve", "poisson5:30", "--max-iterations", "3", "-o", "x.mtx", status=1)
        self.assertRegex(done.stdout, "iteration limit\niterations +3\n")
        self.assertIn("not converged at iteration 3", done.stderr)
        self.assertEqual(self.get("x.mtx"), "old")
        self.assertEqual(self.solve(self.put("a.mtx", GENERAL + "1 1 1\n1 1 nan\n"), status=1)["outcome"], "not finite")

    def test_refusals(self):
        a = self.put("a.mtx", SPD)
        self.refused("2 x 3, and a solver needs a square one", "solve", self.put("wide.mtx"))
        self.refused("b is 2 x 2, but the matrix needs a vector of 2", "solve", a, "--b", a)
        self.refused("not one of cg, bicgstab, gmres", "solve", a, "--method", "lu", status=2)
        self.refused("not one of none, jacobi, block-jacobi, ", "solve", a, "--preconditioner", "callback", status=2)
        for rtol in "0", "-1", "nan", "1e-3x", "":
            self.refused("not a positive number", "solve", a, f"--rtol={rtol}", status=2)
        self.refused("not from 1 to 1000", "solve", a, "--restart", "0", status=2)
        self.refused("only one report", "solve", a, "-o", "-", "--json", status=2)
        self.refused("text or as JSON", "bench", "--solve", a, "--csv", status=2)

    def test_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.weft("solve", "poisson5:30", "--preconditioner=none", stderr=theirs)
        os.set_blocking(ours, False)
        self.assertRegex(os.read(ours, 4096).decode(), r"iteration 32, relative residual \d")

    def test_bench_times_a_solve_and_goes_on_past_a_failure(self):
        negative = self.put("a.mtx", GENERAL + "1 1 1\n1 1 -1\n")
        bad, good = self.json("bench", "--solve", "-d", "cpu", negative, "poisson5:30", status=1)["results"]
        self.assertIn("not positive definite", bad["error"])
        plain = self.solve("poisson5:30", "--method=cg", "--preconditioner=none")
        self.assertEqual((good["iterations"], good["ratio"]), (plain["iterations"], None))
        self.assertTrue(good["relative_residual"] <= 1e-8 and good["iteration_us"] > 0 and good["whole_us"] > 0)
        self.assertRegex(self.weft("bench", "--solve", "heat5:9").stdout, r"heat5:9 +81 +\d+ ")

    @needs_archives
    @unittest.skipUnless(SHARED.is_dir(), "there is no ../shared/matrices")
    @unittest.skipIf(os.environ.get("WEFT_SANITIZE") == "1", "takes a minute under the sanitizers")
    def test_the_true_residual_on_hard_real_matrices(self):
        for name, sign in ("bcsstk17", 1), ("rail_79841", -1):
            (n, _), a = entries(self.weft("convert", str(SHARED / f"{name}.mtx.xz"), "-").stdout)
            lines = "".join(f"{i} {j} {sign * v.real!r}\n" for (i, j), v in a.items())
            self.put("a.mtx", f"{GENERAL}{n} {n} {len(a)}\n{lines}")
            self.weft("solve", "a.mtx", "--preconditioner=jacobi", "-o", "x.mtx", env={"OMP_NUM_THREADS": "1"})
            x, terms = column(self.get("x.mtx")), [[1.0] for _ in range(n)]
            for (i, j), v in a.items():
                terms[i - 1].append(-sign * v.real * x[j - 1].real)
            self.assertLess(math.sqrt(sum(math.fsum(row) ** 2 for row in terms) / n), 1.05e-8, name)


if __name__ == "__main__":
    unittest.main()
