"""A collection of other projects' test files, if it lies beside the checkout in ../shared/mtx-cases."""

import cmath
import csv
import re
import sys
import unittest

from harness import ARCHIVES, ROOT, ToolTest, entries

CASES = ROOT.parent / "shared" / "mtx-cases"
SKIPPED = 77


class Cases(ToolTest):
    def test_read(self):
        for case in csv.DictReader((CASES / "expected.tsv").read_text().splitlines(), delimiter="\t"):
            with self.subTest(case["file"]):
                shape, a = entries(self.weft("convert", CASES / "read" / case["file"], "-").stdout)
                self.assertEqual(shape, (int(case["rows"]), int(case["cols"])))
                got = sum(value * (i + 0.375 * j) for (i, j), value in a.items())
                want = complex(float(case["checksum_re"]), float(case["checksum_im"]))
                self.assertTrue(cmath.isnan(got) if cmath.isnan(want) else cmath.isclose(got, want), got)

    def test_refuse(self):
        for path in (CASES / "refuse").iterdir():
            with self.subTest(path.name):
                self.refused(rf"{re.escape(path.name)}: line \d+: \w", "convert", path, "out.mtx")
                self.assertEqual(self.files(), [])


if __name__ == "__main__":
    if not (CASES.is_dir() and ARCHIVES):
        print(f"skipped: this needs libarchive and {CASES}")
        sys.exit(SKIPPED)
    unittest.main()
