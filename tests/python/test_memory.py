"""How much memory a matrix takes, and where a GPU's comes from."""

import ctypes
import gc
from ctypes import CFUNCTYPE, POINTER, c_int32, c_int64, c_void_p

import numpy as np
import pytest
import weft
from samples import assert_same, numbers, rectangle, shuffled
from scipy import sparse
from weft import _torch_memory
from weft._arrays import NUMPY

BYTE, CUDA, GUARD = 10, 20, 30
MAKE = CFUNCTYPE(c_int32, c_int64, POINTER(c_int64), POINTER(c_int64), c_int32, c_int32, c_int32, POINTER(c_void_p))
GET_DATA, DROP = CFUNCTYPE(c_int32, c_void_p, POINTER(c_void_p)), CFUNCTYPE(c_int32, c_void_p)


class MockTorch:
    """The calls of PyTorch's that lend memory, over the driver's allocator. A tensor is its address plus one."""

    def __init__(self):
        self.driver, self.sizes, self.calls, self.guards, self.limit = (
            ctypes.CDLL("libcuda.so.1"),
            {},
            set(),
            0,
            1 << 40,
        )
        self.functions = [
            CFUNCTYPE(c_int32)(lambda: BYTE),
            CFUNCTYPE(c_int32)(lambda: CUDA),
            CFUNCTYPE(c_int32, c_void_p, c_int32, POINTER(c_void_p))(self.enter),
            DROP(self.leave),
            MAKE(self.make),
            GET_DATA(lambda tensor, data: data.__setitem__(0, tensor - 1) or 0),
            DROP(self.drop),
        ]
        self.table = _torch_memory.table_of(self.functions)

    def enter(self, stream, gpu, guard):
        guard[0], self.guards = GUARD, self.guards + 1
        return 0

    def leave(self, guard):
        self.guards -= guard == GUARD
        return 0

    def make(self, axes, sizes, strides, dtype, device, gpu, tensor):
        self.calls.add((axes, strides[0], dtype, device, gpu, self.guards))
        address = c_void_p()
        if sizes[0] > self.limit or self.driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(sizes[0])):
            return 1
        self.sizes[address.value], tensor[0] = sizes[0], address.value + 1
        return 0

    def drop(self, tensor):
        del self.sizes[tensor - 1]
        self.driver.cuCtxPushCurrent_v2(self.context)
        self.driver.cuCtxSynchronize()  # PyTorch would keep the block for the stream, whose work may still use it
        self.driver.cuMemFree_v2(c_void_p(tensor - 1))
        return self.driver.cuCtxPopCurrent_v2(ctypes.byref(c_void_p()))


@pytest.mark.parametrize("place", ["numpy_cuda"], indirect=True)
def test_memory_comes_from_the_sources_library(place, monkeypatch):
    given, x, torch = rectangle(), numbers((23, 3)), MockTorch()
    own, torch.context = place.matrix(given), c_void_p()
    assert torch.driver.cuDevicePrimaryCtxRetain(ctypes.byref(torch.context), 0) == 0
    monkeypatch.setattr(NUMPY, "memory", lambda: ctypes.addressof(torch.table), raising=False)
    assert_same(own @ x, given @ x)
    assert not torch.calls

    a = place.matrix(given)
    assert_same(a.T @ (a @ x), given.T @ (given @ x))
    before = sum(torch.sizes.values())
    doubled = 2 * a
    assert before >= a.nbytes and sum(torch.sizes.values()) >= before + doubled.nbytes
    assert torch.calls == {(1, 1, BYTE, CUDA, 0, 1)}

    torch.limit = 0
    with pytest.raises(MemoryError):
        place.matrix(given)
    del a, doubled
    gc.collect()
    assert (torch.sizes, torch.guards) == ({}, 0)
    torch.driver.cuDevicePrimaryCtxRelease_v2(0)


@pytest.mark.filterwarnings("ignore:.*Profiler clears events")
def test_pytorch_has_the_calls_that_the_mock_has():
    torch = pytest.importorskip("torch")
    library, tensor, data = ctypes.CDLL(torch._C.__file__), c_void_p(), c_void_p()
    byte, _, _, _, make, get_data, drop = ((name, library) for name in _torch_memory.NAMES)
    kinds = CFUNCTYPE(c_int32)(byte)(), library.aoti_torch_device_type_cpu()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as profile:
        assert MAKE(make)(1, c_int64(1000), c_int64(1), *kinds, 0, tensor) == GET_DATA(get_data)(tensor, data) == 0
        assert data.value and DROP(drop)(tensor) == 0
    assert [event.cpu_memory_usage for event in profile.events()] == [1000, -1000]
    assert bool(_torch_memory.table_in(torch)) == torch.cuda.is_available()


@pytest.mark.parametrize("torch_place", ["torch_cuda"], indirect=True)
def test_pytorch_sees_a_matrixs_memory(torch_place):
    allocated, source = torch_place.torch.cuda.memory_allocated, torch_place.sparse(rectangle(shape=(900, 900)))
    gc.collect()
    before, a = allocated(), weft.Matrix(source)
    assert allocated() - before >= a.nbytes > 0
    del a
    assert allocated() == before


@pytest.mark.parametrize(("is_symmetric", "most"), [(False, 2.3), (True, 1.3)])
@pytest.mark.parametrize(
    ("form", "widths"), [(None, [8]), (None, [40, 7]), ("csr", [7, 40]), ("csc", [8]), ("coo", [40])], ids=str
)
def test_bytes_after_a_forward_and_a_backward_pass(place, form, widths, is_symmetric, most):
    given = sparse.random_array((1500, 1500), density=0.01, format="csr", dtype="float32", random_state=0)
    given = given + given.T if is_symmetric else given
    a, csr_bytes = place.matrix(shuffled(given, form) if form else given), 8 * given.nnz + 4 * 1501
    for view, layers in [(a, widths), (a.T, widths[::-1])]:
        for width in layers:
            view @ place.array(np.ones((1500, width), "float32"))
    order_bytes = 0 if not form or place.device != "cpu" else 8 * given.nnz  # which only a GPU's matrix can move out
    assert csr_bytes / 2 < a.nbytes <= most * csr_bytes + order_bytes


@pytest.mark.parametrize("torch_place", ["torch_cuda"], indirect=True)
def test_an_edge_list_leaves_nothing_else_on_the_gpu(torch_place):
    torch, given = torch_place.torch, sparse.random_array((4000, 4000), density=0.005, dtype="float32", random_state=0)
    source, x = torch_place.sparse(shuffled(given, "coo")), torch.ones(4000, 64, device="cuda", requires_grad=True)
    gc.collect()
    before, a = torch.cuda.memory_allocated(), weft.Matrix(source)
    torch.autograd.grad((a @ (a @ x)[:, :7]).sum(), x)
    assert torch.cuda.memory_allocated() - before <= 2.3 * (8 * given.nnz + 4 * 4001)


def test_transient_matrices_take_turns_at_engines(place):
    held = []
    for size in range(1, 30):
        given, x = rectangle(shape=(size, 2 * size)), place.array(numbers((2 * size, 2)))
        held = [*held[-(size % 12) :], (place.matrix(given, transient=True), given, x)]
        weft.Matrix(given, "cpu", transient=True)
        for a, given, x in held[:: max(len(held) - 1, 1)]:
            assert_same(place.host(a @ x), given @ place.host(x))
