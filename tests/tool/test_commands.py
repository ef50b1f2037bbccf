import math
import os
import unittest

from harness import GENERAL, ROOT, SAMPLE, ToolTest, entries

ARRAY = "%%MatrixMarket matrix array real general\n"
COMPLEX = "%%MatrixMarket matrix array complex general\n"
STENCILS = [kind + points for kind in ("poisson", "heat", "flow") for points in ("5", "7", "27")]
KINDS = [*STENCILS, "mesh", "powerlaw", "graph"]


class Usage(ToolTest):
    def test_help_and_version(self):
        self.assertRegex(self.weft("--version").stdout, r"^weft \d+\.\d+\.\d+\n$")
        listing = self.weft("--help").stdout
        for command in ("bench", "check", "convert", "devices", "generate", "info", "multiply"):
            self.assertIn(f"\n  {command} ", listing)
            self.assertIn(f"Usage: weft {command}", self.weft(command, "--help").stdout)

    def test_wrong_use(self):
        self.refused("Commands", status=2)
        self.refused("no command", "frobnicate", status=2)
        self.refused("expected MATRIX", "multiply", status=2)
        self.refused("unexpected argument", "info", "a", "b", status=2)
        self.refused("unrecognized option", "info", "a", "--html", status=2)
        self.refused("f32, f64, cf32, cf64", "check", "a", "--precision", "f16", status=2)
        self.refused("auto, slices", "check", "a", "--layout", "best", status=2)
        self.refused("whole number", "check", "a", "--seed", "-1", status=2)
        self.refused("only one", "bench", "a", "--json", "--csv", status=2)
        self.refused("abacus", "check", "poisson5:2", "--device", "abacus")

    def test_devices(self):
        self.assertRegex(self.weft("devices").stdout, r"^cpu +\S")
        self.assertEqual(self.json("devices")["devices"][0]["id"], "cpu")


class Multiply(ToolTest):
    def test_x_defaults_to_ones(self):
        self.assertEqual(self.weft("multiply", self.put("a.mtx")).stdout, ARRAY + "2 1\n251.5\n-2\n")

    def test_x_as_a_column_a_row_or_a_sparse_vector(self):
        sparse = "%%MatrixMarket vector coordinate real general\n3 2\n3 2\n1 4\n"
        for x in (ARRAY + "3 1\n4\n9\n2\n", ARRAY + "1 3\n4\n9\n2\n", sparse):
            self.weft("multiply", self.put("a.mtx"), "--x", self.put("x.mtx", x), "-o", "y.mtx")
            self.assertEqual(self.get("y.mtx"), ARRAY + "2 1\n506\n-8\n")

    def test_either_operand_makes_the_product_complex(self):
        real, other = self.put("r.mtx", ARRAY + "1 1\n2\n"), self.put("c.mtx", COMPLEX + "1 1\n3 4\n")
        for a, x in ((real, other), (other, real)):
            self.assertEqual(self.weft("multiply", a, "--x", x).stdout, COMPLEX + "1 1\n6 8\n")
            self.refused("imaginary part", "multiply", a, "--x", x, "--precision", "f64")

    def test_several_vectors(self):
        done = self.weft("multiply", self.put("a.mtx"), "--x", self.put("x.txt", "4 0\n9 0\n2 1\n"))
        self.assertEqual(done.stdout, ARRAY + "2 2\n506\n-8\n250\n0\n")

    def test_two_sparse_matrices(self):
        a, b = self.put("a.mtx"), self.put("b.mtx", GENERAL + "3 2 3\n1 2 2\n2 1 5\n3 2 1\n")
        self.assertEqual(self.weft("multiply", a, b).stdout, GENERAL + "2 2 2\n1 2 253\n2 2 -4\n")
        real, other = self.put("r.mtx", ARRAY + "1 1\n2\n"), self.put("c.mtx", COMPLEX + "1 1\n3 4\n")
        for pair in (real, other), (other, real):
            self.assertEqual(entries(self.weft("multiply", *pair).stdout), ((1, 1), {(1, 1): 6 + 8j}))
        self.refused("3.*2", "multiply", a, a)
        self.refused("not both", "multiply", a, b, "--x", b, status=2)
        self.refused("both come from standard input", "multiply", "-", "-")

    def test_y_is_exact(self):
        a = self.put("a.mtx", GENERAL + "1 2 2\n1 1 0.1\n1 2 0.2\n")
        self.assertEqual(float(self.weft("multiply", a).stdout.split()[-1]), 0.1 + 0.2)

    def test_x_of_the_wrong_length(self):
        x = self.put("x.mtx", ARRAY + "2 1\n1\n1\n")
        self.refused("x is 2 x 1.*vector of 3", "multiply", self.put("a.mtx"), "--x", x, "-o", "y.mtx")
        self.assertEqual(self.files(), ["a.mtx", "x.mtx"])


class Check(ToolTest):
    def test_every_kind_in_every_precision(self):
        for precision in ("f32", "f64", "cf32", "cf64"):
            results = self.json("check", *(f"{kind}:6" for kind in KINDS), "-p", precision)["results"]
            self.assertEqual([(r["ok"], r["precision"]) for r in results], [(True, precision)] * len(KINDS))

    def test_the_examples(self):
        lines = self.weft("check", ROOT / "matrices").stdout.splitlines()
        self.assertEqual(sum(line.startswith("ok") for line in lines), len(list(ROOT.glob("matrices/*.mtx"))))

    def test_a_wrong_product_fails(self):
        for command in ("check", "bench"):
            self.refused("WRONG in 1 of 9 rows: row 1 ", command, "flow5:3", "-d", "cpu", program="WEFT_FAULTY")

    def test_vectors_that_memory_cannot_hold(self):
        cols = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 24
        if cols > 2**31 - 2:
            self.skipTest("this machine has room for the widest matrix")
        wide = self.put("wide.mtx", GENERAL + f"1 {cols} 1\n1 1 1\n")
        for command in ("check", "bench"):
            self.refused("too large: this needs", command, wide, "-p", "cf64", "-d", "cpu")

    def test_goes_on_past_a_bad_file(self):
        results = self.json("check", "missing.mtx", self.put("a.mtx"), status=1)["results"]
        self.assertEqual([r["ok"] for r in results], [False, True])


class Generate(ToolTest):
    def test_the_laplacian(self):
        shape, a = entries(self.weft("generate", "poisson5:3").stdout)
        points = [(x, y) for y in range(3) for x in range(3)]
        distances = {(i, j): math.dist(p, q) for i, p in enumerate(points, 1) for j, q in enumerate(points, 1)}
        self.assertEqual((shape, a), ((9, 9), {at: -1 if d else 4 for at, d in distances.items() if d <= 1}))

    def test_each_kind_is_canonical_and_as_described(self):
        symmetries = {"flow": "symmetric pattern", "powe": "general", "grap": "general"}
        counts = {"5": 5 * 25 - 4 * 5, "7": 7 * 125 - 6 * 25, "27": 13**3}
        for kind in KINDS:
            name = f"{kind}:{500 if kind in ('powerlaw', 'graph') else 5}"
            self.assertIn(f"{kind}:N", self.weft("generate", "--help").stdout)
            written = self.weft("generate", name).stdout
            self.assertEqual(self.weft("convert", "-", "-", input=written.encode()).stdout, written)
            facts = self.json("info", name)
            self.assertEqual(facts["symmetry"], symmetries.get(kind[:4], "symmetric"))
            if kind in STENCILS:
                self.assertEqual(facts["nnz"], counts[kind.lstrip("poisnheatflw")])

    def test_the_seed_matters_and_threads_do_not(self):
        def made(seed, threads):
            return self.weft("generate", "powerlaw:3000", "--seed", seed, env={"OMP_NUM_THREADS": threads}).stdout

        self.assertTrue(made("1", "1") == made("1", "3") != made("2", "3"))

    def test_bad_names(self):
        self.refused("KIND:SIZE", "generate", "hexagon:3")
        self.refused("whole number", "generate", "mesh:3x")
        self.refused("too many", "generate", "poisson7:100000")


class Info(ToolTest):
    def test_statistics(self):
        a = self.put("a.mtx", GENERAL + "4 5 6\n1 1 2\n1 2 2\n1 5 0\n1 3 inf\n2 2 2\n4 1 3\n")
        facts = self.json("info", a)
        self.assertEqual(facts.pop("row_lengths"), {"min": 0, "median": 1, "max": 4, "mean": 1.5, "deviation": 1.5})
        expected = {"rows": 4, "cols": 5, "nnz": 6, "empty_rows": 1, "bandwidth": 4, "distinct_values": 4, "zeros": 1}
        self.assertEqual({key: facts[key] for key in expected}, expected)

    def test_symmetry_is_found_in_the_entries(self):
        for mirror, name in (("1 2", "symmetric"), ("1 -2", "hermitian"), ("-1 -2", "skew-symmetric")):
            a = self.put("a.mtx", GENERAL.replace("real", "complex") + f"2 2 2\n1 2 1 2\n2 1 {mirror}\n")
            self.assertIn(f" {name} (stored as general)", self.weft("info", a).stdout)

    def test_picture(self):
        self.assertIn(
            "+------+\n  |##  ##|\n  |##    |\n  +------+", self.weft("info", "-", input=SAMPLE.encode()).stdout
        )

    def test_empty_matrix(self):
        self.assertIn("0 x 0", self.weft("info", self.put("a.mtx", GENERAL + "0 0 0\n")).stdout)


if __name__ == "__main__":
    unittest.main()
