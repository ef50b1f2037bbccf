"""What shows only in a process of its own: forks, and the module's fit to this interpreter."""

import ctypes.util
import importlib.util
import os
import subprocess
import sys
import sysconfig

import pytest

START = """
import os, signal, sys, threading
import numpy as np, scipy.sparse

def identity(size=300_000):
    import weft
    return weft.Matrix(scipy.sparse.eye_array(size, format="csr"))

def multiplies(a):
    assert (a @ np.ones(a.shape[1]) == 1).all()

def in_child(work):
    if os.fork() == 0:
        signal.alarm(120)  # in case it hangs
        work()
        os._exit(0)
    assert os.wait()[1] == 0, "the child failed or hung"
"""


def run(program):
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", START + program], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("before", ["", "import weft"])
def test_a_child_multiplies_after_the_program_used_openmp(before):
    library = ctypes.util.find_library("gomp") or pytest.skip("GCC's OpenMP is not installed")
    run(f"""
import ctypes
openmp = ctypes.CDLL({library!r}, ctypes.RTLD_GLOBAL)
{before}
openmp.GOMP_parallel(ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p), None, 2, 0)
in_child(lambda: multiplies(identity()))
""")


def test_a_child_multiplies_after_pytorch_did():
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    run("""
import torch
torch.ones(1 << 20).exp()
in_child(lambda: multiplies(identity()))
""")


def test_a_child_uses_a_matrix_that_another_thread_was_using():
    run("""
a, started, stop = identity(), threading.Event(), threading.Event()
def keep_busy():
    while not stop.is_set():
        multiplies(a)
        started.set()
threading.Thread(target=keep_busy, daemon=True).start()
started.wait()
for _ in range(20):
    in_child(lambda: (multiplies(a), repr(a)))
stop.set()
""")


def test_a_child_updates_a_matrix_that_another_thread_was_solving():
    run("""
import weft
a, inside, go_on = identity(9), threading.Event(), threading.Event()
def wait_inside(r):
    inside.set()
    go_on.wait()
    return r
threading.Thread(target=lambda: weft.solve(a, np.ones(9), M=wait_inside), daemon=True).start()
inside.wait()
in_child(lambda: (in_child(lambda: multiplies(a)), a.update(np.ones(9)), multiplies(a)))
go_on.set()
""")


def test_a_child_finishes_the_solve_that_forked_it():
    run("""
import weft
a, children = identity(9), []
def fork_once(r):
    if not children:
        children.append(os.fork())
        signal.alarm(120)
    return a @ r
assert (weft.solve(a, np.ones(9), M=fork_once) == 1).all()
other = threading.Thread(target=multiplies, args=[a])
other.start()
other.join()
assert children == [0] or os.wait()[1] == 0
""")


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python does not count references to constants")
def test_calls_keep_the_counts_of_references_to_constants():
    """True, False and None are freed if a module gives them away without a reference."""
    run("""
import weft
a, x = identity(2), np.ones(2)
def calls(count):
    for _ in range(count):
        a @ np.ones((2, 0)), a.dot(x, out=x), a.update(x), a.tocsr(), weft.solve(a, x)
    return np.array([sys.getrefcount(constant) for constant in (True, False, None)])
assert (abs(calls(10) - calls(300)) < 100).all()
""")


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python is not free-threaded")
def test_a_free_threaded_python_stays_so():
    run("""
multiplies(identity(2))
assert not sys._is_gil_enabled()
""")
