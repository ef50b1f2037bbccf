import csv
import io
import json
import math
import os
import pty
import subprocess
import sys
import unittest
from html.parser import HTMLParser
from xml.etree import ElementTree

from harness import ROOT, SAMPLE, ToolTest

AWKWARD = '=1+1,"<script>&amp;é\\\n\x1b[2J.mtx'


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


class Bench(ToolTest):
    def test_reports(self):
        names = ["heat7:12", self.put("bad\udcff.mtx", "bad"), self.put(AWKWARD)]
        reports = ["--json", "r.json", "--csv=r.csv", "--html", "r.html"]
        done = self.weft("bench", "-d", "cpu", *names, *reports, status=1)
        self.assertRegex(done.stdout, r"heat7:12 +11,232 (.|\n)*geomean ratio [\d.]+ over 2 matrices.*repaid")
        self.assertRegex(done.stderr, "^weft: bad\ufffd.mtx: line 1: .*\nweft: 1 of 3 failed\n$")
        self.assertNotIn("\x1b", done.stdout)

        report = json.loads(self.get("r.json"))
        first, bad, last = report["results"]
        self.assertEqual([first["name"], bad["name"], last["name"]], ["heat7:12", "bad\ufffd.mtx", AWKWARD])
        self.assertIn("banner", bad["error"])
        self.assertAlmostEqual(report["geomean_ratio"], math.sqrt(first["ratio"] * last["ratio"]))
        self.check_figures(first, report["bandwidth_gb_per_s"])

        rows = list(csv.DictReader(io.StringIO(self.get("r.csv"))))
        self.assertEqual([row["name"] for row in rows], ["heat7:12", "bad\ufffd.mtx", "'" + AWKWARD])
        self.assertEqual([row["error"] for row in rows], ["", bad["error"], ""])
        self.assertEqual(float(rows[0]["ratio"]), first["ratio"])

        page = Page(self.get("r.html"))
        self.assertIn('=1+1,"<script>&amp;é\\', page.text)
        self.assertEqual([page.tags.count(tag) for tag in ("section", "svg", "tr", "script")], [3, 2, 4, 0])
        self.assertFalse(page.attributes & {"src", "href"})

    def test_sddmm(self):
        wide = self.put("wide.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 300 3\n1 300\n2 1\n2 7\n")
        done = self.weft("bench", "-d", "cpu", "-p", "cf32", "--sddmm", "--columns", "41", wide, "--json=r.json")
        self.assertIn("X Y^T on the pattern of A, 41 columns", done.stdout)
        result = json.loads(self.get("r.json"))["results"][0]
        self.assertEqual((result["op"], result["nnz"], list(result["peers_us"])), ("sddmm", 3, ["omp-csr"]))
        self.assertIn("--sddmm takes no", self.weft("bench", "--sddmm", "--op", "transpose", wide, status=2).stderr)

    def check_figures(self, r, bandwidth):
        peer, time = r["peers_us"]["omp-csr"], r["time_us"]
        moved = r["bytes_per_nnz"] * r["nnz"] + 8 * (r["rows"] + r["cols"])
        self.assertAlmostEqual(r["ratio"], peer / time)
        self.assertAlmostEqual(r["gflops"], 2 * r["nnz"] / time / 1e3)
        self.assertAlmostEqual(r["bandwidth_share"], moved / time / 1e3 / bandwidth)
        self.assertEqual(r["repaid_after"], math.ceil(r["setup_us"] / (peer - time)) if peer > time else None)

    def test_a_matrix_after_a_report_option_is_not_written_over(self):
        done = self.weft("bench", "-d", "cpu", "-p", "cf32", "--json", self.put("a.mtx"))
        self.assertEqual(json.loads(done.stdout)["results"][0]["best_peer"], "omp-csr")
        self.assertEqual(self.get("a.mtx"), SAMPLE)

    def test_progress_on_a_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.weft("bench", "-d", "cpu", "poisson5:4", stderr=terminal)
        self.assertIn(b"[1/1] loading poisson5:4", os.read(screen, 4096))


class Chart(ToolTest):
    def test_bars_names_and_geomeans(self):
        ratios = [("a", "<b>&\x1b", 4), ("a", "slow", 0.25), ("b", "twice", 2)]
        results = [{"class": kind, "name": name, "ratio": ratio} for kind, name, ratio in ratios]
        report = self.folder / self.put("r.json", json.dumps({"machine": "M", "results": results}))
        svg = ElementTree.fromstring(subprocess.check_output([sys.executable, ROOT / "bench/scripts/chart.py", report]))
        words = set(svg.itertext())
        self.assertLessEqual({"<b>&\ufffd", "geomean 1.00", "M. Geomean 1.26 over 3 matrices, worst 0.25."}, words)
        four, quarter, two = (float(bar.get("width")) for bar in svg.findall("{*}g/{*}rect"))
        self.assertAlmostEqual(four, quarter, delta=0.2)
        self.assertAlmostEqual(four, 2 * two, delta=0.2)

    def test_ops_columns_and_updates(self):
        for op, columns, order in ("transpose", 1, "row"), ("adjoint", 5, "column"), ("conjugate", 8, "row"):
            call = f"--op={op}", f"--columns={columns}", f"--order={order}"
            r = self.json("bench", "-d", "cpu", "-p", "cf64", "--updatable", *call, "powerlaw:200")["results"][0]
            self.assertEqual((r["op"], r["columns"], r["order"], r["best_peer"]), (op, columns, order, "omp-csr"))
            self.assertAlmostEqual(r["gflops"] * r["time_us"] / r["nnz"] / columns, 8e-3, places=5)
            self.assertGreater(r["update_us"], 0)


if __name__ == "__main__":
    unittest.main()
