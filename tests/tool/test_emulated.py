"""The tool's GPU path, on the emulator and a stand-in for cuSPARSE."""

import json
import unittest

from harness import ToolTest

CSR = {"csr-alg1", "csr-alg2"}


def version(report):
    return [int(n) for n in report["peers"].split()[1].split(".")]


class Emulated(ToolTest):
    def test_devices_and_check(self):
        self.assertRegex(self.weft("devices").stdout, "cuda:0 +Weft emulator.*compute capability")
        report = self.json("check", "powerlaw:200")
        self.assertEqual((report["device"]["name"], report["results"][0]["ok"]), ("Weft emulator", True))

    def test_each_matrix_meets_the_peers_that_suit_it(self):
        done = self.weft("bench", "mesh:4", "flow5:2", "flow7:5", "powerlaw:300", "--json")
        report = json.loads(done.stdout)
        blocks = CSR | ({"bsr"} if version(report) >= [12, 6, 3] else set())
        sell = {"sell"} if version(report) >= [12, 1] else set()
        peers = [set(r["peers_us"]) for r in report["results"]]
        self.assertEqual((peers, done.stderr), ([blocks | sell, blocks, CSR | sell, CSR], ""))
        for r in report["results"]:
            self.assertEqual(r["peers_us"][r["best_peer"]], min(r["peers_us"].values()))

    def test_a_multiply_is_timed_in_a_loop_unless_asked(self):
        for options, timing in ((), "in a loop"), (("--back-to-back",), "back to back"):
            report = self.json("bench", "flow5:4", *options)
            self.assertEqual((report["timing"], report["results"][0]["ratio"] > 0), (timing, True))

    def test_a_transpose_meets_peers_that_have_it_written_out(self):
        peers = self.json("bench", "flow5:4", "--op", "transpose")["results"][0]["peers_us"]
        self.assertLessEqual({name + "-explicit" for name in CSR}, set(peers))

    def test_a_transient_matrix_is_plain_csr(self):
        self.assertEqual(self.json("bench", "flow5:4", "--transient")["results"][0]["layout"], "csr")

    def test_sddmm_meets_its_own_peers_unless_they_are_wrong(self):
        for fault, peers in ("", {"sddmm-row", "sddmm-col"}), ("sddmm", set()):
            done = self.weft("bench", "flow5:3", "--sddmm", "--columns=3", "--json", env={"STAND_IN_FAULT": fault})
            self.assertEqual(set(json.loads(done.stdout)["results"][0]["peers_us"]), peers)
            self.assertEqual(done.stderr.count("is left out: WRONG: entry (1, 1)"), 2 - len(peers))

    def test_a_wrong_peer_is_left_out(self):
        done = self.weft("bench", "flow7:5", "--json", env={"STAND_IN_FAULT": "sell"})
        if version(json.loads(done.stdout)) < [12, 1]:
            self.skipTest("this cuSPARSE has no sliced ELL")
        self.assertIn("the peer sell is left out: WRONG", done.stderr)
        self.assertEqual(set(json.loads(done.stdout)["results"][0]["peers_us"]), CSR)

    def test_without_cusparse_there_is_no_ratio(self):
        done = self.weft("bench", "flow5:4", "--json", "--html=r.html", env={"STAND_IN_FAULT": "start"})
        self.assertIn("timing Weft alone", done.stderr)
        result = json.loads(done.stdout)["results"][0]
        self.assertEqual((result["time_us"] > 0, result["ratio"], result["peers_us"]), (True, None, {}))
        self.assertNotIn("Speed-up", self.get("r.html"))


if __name__ == "__main__":
    unittest.main()
