"""Most tests run once for each place that a caller's arrays and matrix can be."""

import warnings

import numpy as np
import pytest
import weft
from scipy.sparse import csr_array


class NumPy:
    def __init__(self, device):
        self.device = device

    def array(self, x):
        return np.array(x)

    def host(self, x):
        assert type(x) is np.ndarray
        return x

    def sparse(self, a):
        return a

    def scipy(self, a):
        """Of this library's CSR, with nothing taken on trust."""
        return csr_array(tuple(map(self.host, (a.data, a.indices, a.indptr))), a.shape)

    def matrix(self, a, **options):
        return weft.Matrix(self.sparse(a), self.device, **options)


class CuPy(NumPy):
    def __init__(self, device):
        self.device = device
        self.cupy = pytest.importorskip("cupy")

    def array(self, x):
        return self.cupy.asarray(x)

    def host(self, x):
        assert type(x) is self.cupy.ndarray
        return x.get()

    def sparse(self, a):
        from cupyx.scipy import sparse

        if a.format == "coo":
            return sparse.coo_matrix((self.array(a.data), (self.array(a.row), self.array(a.col))), a.shape)
        return getattr(sparse, a.format + "_matrix")(tuple(map(self.array, (a.data, a.indices, a.indptr))), a.shape)


class Torch(NumPy):
    def __init__(self, device):
        self.device = device
        self.torch = pytest.importorskip("torch")
        if device != "cpu" and not self.torch.cuda.is_available():
            pytest.skip("this PyTorch has no GPU")

    def array(self, x):
        return self.torch.from_numpy(np.array(x)).to(self.device)

    def host(self, x):
        assert type(x) is self.torch.Tensor and str(x.device) == self.device
        return x.numpy(force=True)

    def sparse(self, a):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that sparse tensors are in beta
            if a.format == "coo":
                return self.torch.sparse_coo_tensor(self.array([a.row, a.col]).long(), self.array(a.data), a.shape)
            make = getattr(self.torch, f"sparse_{a.format}_tensor")
            return make(*map(self.array, (a.indptr, a.indices, a.data)), a.shape)

    def scipy(self, a):
        return csr_array(tuple(map(self.host, (a.values(), a.col_indices(), a.crow_indices()))), tuple(a.shape))


def open_place(name):
    library, device = name.split("_")
    if device == "cuda" and weft.devices() == ["cpu"]:
        pytest.skip("there is no GPU")
    return {"numpy": NumPy, "cupy": CuPy, "torch": Torch}[library]("cuda:0" if device == "cuda" else device)


@pytest.fixture(params=["numpy_cpu", "numpy_cuda", "torch_cpu", "torch_cuda", "cupy_cuda"])
def place(request):
    return open_place(request.param)


@pytest.fixture(params=["torch_cpu", "torch_cuda"])
def torch_place(request):
    return open_place(request.param)


@pytest.fixture(params=["torch_cuda", "cupy_cuda"])
def device_place(request):
    return open_place(request.param)


@pytest.fixture(params=["numpy_cpu", "cupy_cuda"])
def scipy_place(request):
    return open_place(request.param)


@pytest.fixture(params=["cupy_cuda"])
def cupy_place(request):
    return open_place(request.param)
