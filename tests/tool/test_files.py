import bz2
import gzip
import io
import lzma
import os
import re
import resource
import signal
import subprocess
import tarfile
import time
import unittest
import zipfile

from harness import ARCHIVES, GENERAL, SAMPLE, ToolTest, needs_archives

OTHER = GENERAL + "1 1 1\n1 1 7\n"


def zstd(data):
    """One frame of stored blocks."""
    blocks = [data[start : start + 1024] for start in range(0, len(data), 1024)] + [b""]
    return b"\x28\xb5\x2f\xfd\0\0" + b"".join((len(b) << 3 | (not b)).to_bytes(3, "little") + b for b in blocks)


def tar(members, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode, format=tarfile.GNU_FORMAT) as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            content = text.encode() if isinstance(text, str) else text
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return packed.getvalue()


def flipped(data, place):
    changed = bytearray(data)
    changed[place] ^= 1
    return bytes(changed)


class ReadingTest(ToolTest):
    def reads_as_sample(self, content, name="download"):
        self.assertEqual(self.weft("convert", self.put(name, content), "-").stdout, SAMPLE)


class Reading(ReadingTest):
    def test_standard_input(self):
        self.assertEqual(self.weft("convert", "-", "-", input=SAMPLE.encode()).stdout, SAMPLE)

    def test_edge_list(self):
        edges = self.put("g.txt", "# SNAP\n0\t1\n")
        self.assertEqual(self.weft("convert", "--format", "edges", edges, "-").stdout, GENERAL + "2 2 1\n1 2 1\n")
        self.refused("edge list", "info", edges)

    def test_refusals_name_the_file_and_the_line(self):
        self.refused("^weft: a.mtx: line 3: .*row index 5", "info", self.put("a.mtx", GENERAL + "1 1 1\n5 1 1\n"))
        self.refused("b.mtx: line 1: .*empty", "info", self.put("b.mtx", ""))
        self.refused("c.mtx: No such file", "info", "c.mtx")
        self.refused("directory", "info", ".")

    @needs_archives
    def test_compression_is_found_by_content(self):
        for compress in (gzip.compress, bz2.compress, lzma.compress, zstd):
            self.reads_as_sample(compress(SAMPLE.encode()))
            self.assertEqual(self.weft("convert", "-", "-", input=compress(SAMPLE.encode())).stdout, SAMPLE)

    @needs_archives
    def test_cut_downloads(self):
        long = self.weft("generate", "flow7:14").stdout
        data = long.encode()
        for packed in (gzip.compress(data), bz2.compress(data), lzma.compress(data), tar({"a/a.mtx": long})):
            for length in (len(packed) // 50, len(packed) * 9 // 10):
                self.refused("^weft: cut.*damaged or cut short", "info", self.put("cut", packed[:length]))

    @needs_archives
    def test_a_changed_digit_fails_the_checksum(self):
        padded = gzip.decompress(tar({"a/a.mtx": SAMPLE})) + bytes(1 << 20)
        stored = zipped({"a.mtx": SAMPLE}, zipfile.ZIP_STORED)
        for packed in (gzip.compress(SAMPLE.encode(), 0), gzip.compress(padded, 0), stored):
            self.reads_as_sample(packed)
            self.refused("damaged", "info", self.put("changed", packed.replace(b" 250", b" 350")))

    @needs_archives
    def test_the_matrix_is_picked_from_an_archive(self):
        self.reads_as_sample(tar({"p/p_b.mtx": OTHER, "p/p_x.mtx": "broken", "p/p.mtx": SAMPLE, "p/z.mtx": OTHER}))
        self.reads_as_sample(zipped({"folder/": "", "readme.html": "<p>", "__MACOSX/._é.mtx": "\0", "é.mtx": SAMPLE}))
        self.reads_as_sample(zipped({"net_b.mtx": OTHER, "net.mtx": SAMPLE}), "net.zip")
        self.reads_as_sample(zipped({"no-suffix": SAMPLE}))

    @needs_archives
    def test_members_are_judged_by_content_too(self):
        cells = {"c/barcodes.tsv.gz": "A-1\n", "c/features.tsv.gz": "G1\tg\n", "c/matrix.mtx.gz": SAMPLE}
        self.reads_as_sample(tar({name: gzip.compress(text.encode()) for name, text in cells.items()}))
        self.reads_as_sample(
            tar({"README": "A matrix", "b.txt": "1\n2\n", "stiffness": lzma.compress(SAMPLE.encode())})
        )
        self.reads_as_sample(zipped({"LICENSE": "Free", "inner": tar({"a.mtx": SAMPLE})}))
        self.reads_as_sample(gzip.compress(bz2.compress(SAMPLE.encode())))
        boeing = "t\n3 1 1 1\nrra 2 3 3 0\n(4I2) (3I2) (3F6.1)\n 1 3 3 4\n 1 2 1\n   1.5  -2.0 250.0\n"
        self.reads_as_sample(tar({"p/p_b.mtx": OTHER, "p/p.rb": boeing}))

    @needs_archives
    def test_graphs_beside_their_notes(self):
        pair = GENERAL + "3 3 2\n2 3 1\n3 2 1\n"
        konect = {
            "k/README.k": "Use",
            "k/ent.k.name": "1 a\n",
            "k/out.k_k": "% sym unweighted\n1 2\n",
            "k/meta.k": "n: k",
        }
        self.put("k.tar.bz2", tar(konect, "w:bz2"))
        for options in [], ["--format=edges"]:
            self.assertEqual(self.weft("convert", "k.tar.bz2", "-", *options).stdout, pair)
        self.put("n.zip", zipped({"readme.html": "<p>", "g.node_labels": "1,7\n", "g.edges": "1,2\n2,1\n"}))
        self.refused(r'\(g.edges\).*"edges"', "info", "n.zip")
        self.assertEqual(self.weft("convert", "n.zip", "-", "--format=edges").stdout, pair)

    @needs_archives
    def test_endless_packing_is_refused(self):
        for pack in gzip.compress, lambda content: zipped({"a": content}):
            self.refused("more than 3 times", "info", self.put("deep", pack(pack(pack(pack(SAMPLE.encode()))))))

    @needs_archives
    def test_archives_that_do_not_say_which(self):
        self.refused("either a.mtx or b.mtx", "info", self.put("t.zip", zipped({"a.mtx": SAMPLE, "b.mtx": OTHER})))
        self.refused("either", "info", self.put("t.tgz", tar({"a/a.mtx": SAMPLE, "b/b.mtx": OTHER})))
        self.refused(r"\(a/a.mtx\): line 1", "info", self.put("t.tgz", tar({"a/a_b.mtx": OTHER, "a/a.mtx": "x"})))
        self.refused("as CSV", "info", self.put("t.xlsx", zipped({"docProps/app.xml": "<", "xl/workbook.xml": "<"})))
        self.refused("Rutherford", "info", self.put("t.tgz", tar({"a/a.rb": "title\n 3 1 1 1\nrua 2 2 2 0\n"})))

    @unittest.skipIf(ARCHIVES, "built with libarchive")
    def test_without_libarchive(self):
        self.refused("without libarchive", "info", self.put("a.gz", gzip.compress(SAMPLE.encode())))

    def test_folders(self):
        for name in ("m/b10.mtx", "m/b9.MTX", "m/p/p.mtx", "m/p/p_b.mtx", "m/notes.txt", "m/.git/h.mtx"):
            self.put(name)
        names = [r["name"] for r in self.json("check", "m")["results"]]
        self.assertEqual(names, ["m/b9.MTX", "m/b10.mtx", "m/p/p.mtx"])
        (self.folder / "bare").mkdir()
        self.refused("no matrix files", "check", "bare")


@needs_archives
class Damage(ReadingTest):
    """Faults that lie past the matrix's last byte, or that leave good text."""

    def damaged(self, content, *options):
        self.refused("^weft: bad.*damaged or cut short", "info", self.put("bad", content), *options)

    def test_a_compressed_tar_is_read_to_its_end(self):
        padded = tar({"a/a.mtx": SAMPLE}, "w") + bytes(1 << 20)
        for compress, checked in (gzip.compress, -5), (bz2.compress, -2), (lzma.compress, -9), (zstd, -3):
            with self.subTest(compress.__module__):
                packed = compress(padded)
                self.reads_as_sample(packed)
                self.damaged(packed[:-1])
                self.damaged(flipped(packed, checked))
                self.refused("standard input: .*cut short", "info", "-", input=packed[:-4])

    def test_a_cut_where_a_buffer_ends(self):
        for power in 16, 18, 20:
            self.damaged(gzip.compress(b"0 1\n" * (1 << power - 2))[:-8], "--format=edges")

    def test_several_streams_in_a_row(self):
        edges = self.weft("generate", "flow7:10").stdout.split("\n", 2)[2].encode()
        for compress in gzip.compress, bz2.compress, lzma.compress, zstd:
            with self.subTest(compress.__module__):
                first, second = compress(b"0 0 1\n"), compress(edges)
                facts = self.json("info", self.put("whole", first + second), "--format=edges")
                self.assertEqual(facts["nnz"], 1 + edges.count(b"\n"))
                self.damaged(first + flipped(second, 0), "--format=edges")
                self.damaged(first + second[:5], "--format=edges")

    def test_a_short_last_stream(self):
        for compress in gzip.compress, bz2.compress, lzma.compress, zstd:
            for place in 0, 1:
                self.damaged(compress(b"0 0\n") + flipped(compress(b"0 1\n"), place), "--format=edges")

    def test_a_changed_name_does_not_promote_another_member(self):
        packed = zipped({"p/p_b.mtx": OTHER, "p/p.mtx": SAMPLE})
        self.damaged(packed.replace(b"p/p.mtx", b"p/p.mty", 1))
        self.reads_as_sample(zipped({"p\\p_b.mtx": OTHER, "p\\p.mtx": SAMPLE}))

    def test_a_damaged_member_that_is_compressed_itself(self):
        self.damaged(tar({"a.mtx.gz": gzip.compress(SAMPLE.encode(), 0).replace(b" 250", b" 350")}))

    def test_zeros_may_fill_the_last_block(self):
        for packed in tar({"a.mtx": SAMPLE}), tar({"a.mtx": SAMPLE}, "w:bz2"), zipped({"a.mtx": SAMPLE}):
            self.reads_as_sample(packed + bytes(30000))

    def test_a_lost_member_does_not_promote_another(self):
        members = {"p/p_b.mtx": OTHER, "p/p.mtx": SAMPLE}
        self.damaged(tar(members, "w")[:1024])
        packed = zipped(members)
        second = packed.index(b"PK\3\4", 1)
        self.damaged(packed[:second])
        self.damaged(flipped(packed, second))

    def test_a_zip_is_read_to_its_end(self):
        packed = zipped({"a.mtx": SAMPLE, "notes": "first draft"}, zipfile.ZIP_STORED)
        self.damaged(packed.replace(b"draft", b"craft"))
        self.damaged(packed[:-1])
        self.damaged(packed[:-30])
        longest_comment = b"\xff\xff" + b"c" * 0xFFFF
        large = zipped({"notes": "n" * (3 << 18), "a.mtx": SAMPLE}, zipfile.ZIP_STORED)[:-2] + longest_comment
        self.reads_as_sample(large)
        self.reads_as_sample(lzma.compress(large))
        self.damaged(large[:-1])

    def test_encrypted_members(self):
        flags = 6
        self.reads_as_sample(flipped(zipped({"secret": "x" * 20, "a.mtx": SAMPLE}, zipfile.ZIP_STORED), flags))
        self.refused("is encrypted", "info", self.put("a.zip", flipped(zipped({"a.mtx": SAMPLE}), flags)))

    def test_bad_text_is_blamed_on_the_damage(self):
        long = SAMPLE + "% remark\n" * 600000
        for packed in gzip.compress(long.encode(), 0), zipped({"a/a.mtx": long}, zipfile.ZIP_STORED):
            self.damaged(packed.replace(b" 250", b" 2x0"))


class Overwriting(ToolTest):
    def setUp(self):
        super().setUp()
        self.put("m/a.mtx", OTHER)
        self.put("v.mtx", OTHER)

    def spares(self, name, *arguments, **options):
        self.refused("also an input", *arguments, **options)
        self.assertEqual(self.get(name), OTHER)

    def test_no_output_replaces_the_matrix(self):
        self.spares("v.mtx", "convert", "v.mtx", "v.mtx")
        for command, options in {
            "multiply": ["--output"],
            "solve": ["--output", "--json"],
            "info": ["--json"],
            "check": ["--json"],
            "bench": ["--json", "--csv", "--html"],
            "bench --solve": ["--json"],
        }.items():
            for option in options:
                self.spares("v.mtx", *command.split(), "v.mtx", f"{option}=v.mtx")

    def test_every_kind_of_input_is_spared(self):
        self.spares("v.mtx", "multiply", "m/a.mtx", "--x", "v.mtx", "-o", "v.mtx")
        self.spares("v.mtx", "solve", "m/a.mtx", "--b", "v.mtx", "-o", "v.mtx")
        self.spares("v.mtx", "solve", "m/a.mtx", "--near-null", "v.mtx", "-o", "v.mtx")
        self.spares("v.mtx", "multiply", "m/a.mtx", "v.mtx", "-o", "v.mtx")
        self.spares("m/a.mtx", "check", "v.mtx", "m", "--json=m/a.mtx")
        with open(self.folder / "v.mtx", "rb") as given:
            self.spares("v.mtx", "solve", "-", "-o", "v.mtx", input=None, stdin=given)
        with open(self.folder / "v.mtx", "ab") as appended:
            self.spares("v.mtx", "multiply", "v.mtx", stdout=appended)

    def test_other_names_of_one_file(self):
        (self.folder / "soft.mtx").symlink_to("m/a.mtx")
        (self.folder / "n").symlink_to("m")
        os.link(self.folder / "m/a.mtx", self.folder / "hard.mtx")
        for name in "./m//a.mtx", "m/../m/a.mtx", self.folder / "m/a.mtx", "soft.mtx", "n/a.mtx", "hard.mtx":
            self.spares("m/a.mtx", "solve", "m/a.mtx", "-o", name)
            self.spares("m/a.mtx", "solve", name, "-o", "m/a.mtx")

    def test_two_outputs_need_two_files(self):
        self.refused("also another output", "solve", "m/a.mtx", "-o", "x", "--json=m/../x")
        self.refused("also another output", "bench", "m/a.mtx", "--csv=v.mtx", "--html=./v.mtx")
        self.assertEqual((self.files(), self.get("v.mtx")), (["m", "v.mtx"], OTHER))
        self.weft("solve", "m/a.mtx", "-o", "x", "--json=m/x")
        self.weft("solve", "m/a.mtx", "-o", os.devnull, f"--json={os.devnull}")

    def test_a_generated_matrix_is_no_file(self):
        self.weft("generate", "mesh:1", "-o", self.put("mesh:1", "old"))
        self.assertIn(GENERAL, self.get("mesh:1"))

    def test_a_failed_run_puts_its_report_beside_the_old_one(self):
        for arguments, mark in (
            (["check", "missing.mtx"], "No such file"),
            (["bench", "-d", "cpu", "missing.mtx"], "No such file"),
            (["bench", "-d", "cpu", "--solve", "missing.mtx"], "No such file"),
            (["solve", "poisson5:9", "--max-iterations=1"], "iteration limit"),
            (["solve", "v.mtx", "-o", "/dev/full"], "converged"),
        ):
            done = self.weft(*arguments, "--json", self.put("r.json", "old"), status=1)
            self.assertEqual(self.get("r.json"), "old")
            self.assertIn(mark, self.get(re.search("r.json is left as it was; this run's is (.*)", done.stderr)[1]))
        self.weft("check", "v.mtx", "--json", "r.json")
        self.assertIn("v.mtx", self.get("r.json"))

    def test_a_closed_pipe_leaves_no_draft(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as closed:
            self.weft("solve", "m/a.mtx", "-o", "v.mtx", stdout=closed, status=-signal.SIGPIPE)
        self.assertEqual((self.files(), self.get("v.mtx")), (["m", "v.mtx"], OTHER))


class Writing(ToolTest):
    def test_convert_expands_symmetry(self):
        a = self.put("a.mtx", "%%MatrixMarket matrix array integer skew-symmetric\n2 2\n0.1\n")
        self.weft("convert", a, self.put("old.mtx"))
        self.assertEqual(self.get("old.mtx"), GENERAL + "2 2 2\n1 2 -0.1\n2 1 0.1\n")

    def test_a_failure_leaves_the_old_file(self):
        def small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.refused("line 1", "convert", self.put("bad.mtx", "bad"), self.put("old.mtx"))
        self.refused("old.mtx: cannot write: File too large", "convert", "mesh:4", "old.mtx", preexec_fn=small_files)
        self.assertEqual((self.get("old.mtx"), self.files()), (SAMPLE, ["bad.mtx", "old.mtx"]))

    def test_an_interrupted_write_leaves_nothing(self):
        with subprocess.Popen([os.environ["WEFT"], "convert", "flow27:50", "a.mtx"], cwd=self.folder) as running:
            while not self.files() and running.poll() is None:
                time.sleep(0.001)
            running.terminate()
        self.assertIn((running.returncode, self.files()), [(-signal.SIGTERM, []), (0, ["a.mtx"])])

    def test_failed_writes(self):
        self.refused("cannot write: No such file", "convert", "never-read.mtx", "no/folder.mtx")
        self.refused("not compressed", "convert", "mesh:2", "a.mtx.gz")
        self.refused("writes Matrix Market", "convert", "mesh:2", "a.npz")
        with open("/dev/full", "wb") as full:
            self.refused("No space", "generate", "mesh:2", stdout=full)
            self.refused("No space", "info", "mesh:2", stdout=full)

    def test_links_modes_and_pipes_are_kept(self):
        (self.folder / self.put("real.mtx", OTHER)).chmod(0o640)
        (self.folder / "link.mtx").symlink_to("real.mtx")
        self.weft("convert", self.put("a.mtx"), "link.mtx")
        self.assertEqual((self.get("real.mtx"), (self.folder / "real.mtx").stat().st_mode & 0o777), (SAMPLE, 0o640))
        os.mkfifo(self.folder / "pipe")
        with open(os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
            self.weft("convert", "a.mtx", "pipe")
            self.assertEqual(pipe.read(), SAMPLE)


if __name__ == "__main__":
    unittest.main()
