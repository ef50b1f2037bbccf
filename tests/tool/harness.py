"""Runs the weft command in a scratch folder. CTest sets WEFT, WEFT_FAULTY and WEFT_ARCHIVE."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GENERAL = "%%MatrixMarket matrix coordinate real general\n"
SAMPLE = GENERAL + "2 3 3\n1 1 1.5\n1 3 250\n2 1 -2\n"  # as convert writes it
ARCHIVES = os.environ.get("WEFT_ARCHIVE") == "1"
needs_archives = unittest.skipUnless(ARCHIVES, "built without libarchive")


def entries(text):
    """The shape and the {(row, column): value} of a file that the tool wrote."""
    sizes, *lines = (line.split() for line in text.splitlines()[1:])
    return (int(sizes[0]), int(sizes[1])), {(int(i), int(j)): complex(*map(float, v)) for i, j, *v in lines}


class ToolTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def put(self, name, content=SAMPLE):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def get(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def weft(self, *arguments, status=0, program="WEFT", env=None, **options):
        options = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [os.environ[program], *arguments]
        done = subprocess.run(command, cwd=self.folder, env={**os.environ, **(env or {})}, check=False, **options)
        done.stdout, done.stderr = (done.stdout or b"").decode(), (done.stderr or b"").decode()
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
        return done

    def json(self, *arguments, **options):
        return json.loads(self.weft(*arguments, "--json", **options).stdout)

    def refused(self, cause, *arguments, status=1, **options):
        self.assertRegex(self.weft(*arguments, status=status, **options).stderr, cause)
