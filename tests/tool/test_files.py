import bz2
import gzip
import io
import lzma
import os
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
    """One frame of one stored block."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return packed.getvalue()


class Reading(ToolTest):
    def reads_as_sample(self, content, name="download"):
        self.assertEqual(self.weft("convert", self.put(name, content), "-").stdout, SAMPLE)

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
    def test_archives_that_do_not_say_which(self):
        self.refused("either a.mtx or b.mtx", "info", self.put("t.zip", zipped({"a.mtx": SAMPLE, "b.mtx": OTHER})))
        self.refused("either", "info", self.put("t.tgz", tar({"a/a.mtx": SAMPLE, "b/b.mtx": OTHER})))
        self.refused(r"\(a/a.mtx\): line 1", "info", self.put("t.tgz", tar({"a/a_b.mtx": OTHER, "a/a.mtx": "x"})))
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


class Writing(ToolTest):
    def test_convert_expands_symmetry_in_place(self):
        a = self.put("a.mtx", "%%MatrixMarket matrix array integer skew-symmetric\n2 2\n0.1\n")
        self.weft("convert", a, a)
        self.assertEqual(self.get(a), GENERAL + "2 2 2\n1 2 -0.1\n2 1 0.1\n")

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
