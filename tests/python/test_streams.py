"""Work on device arrays goes on the caller's current stream."""

import numpy as np
import weft
from numpy.testing import assert_allclose
from samples import assert_same, definite, numbers, rectangle, residual
from scipy import sparse


def new_stream(place):
    """A stream that does not wait for the default one, and a context in which it is current."""
    if hasattr(place, "cupy"):
        stream = place.cupy.cuda.Stream(non_blocking=True)
        return stream, stream
    stream = place.torch.cuda.Stream()
    return stream, place.torch.cuda.stream(stream)


def test_a_product_follows_the_streams_earlier_work(device_place):
    given = rectangle()
    a, large = device_place.matrix(given), device_place.array(np.zeros(1 << 24))
    for _ in range(3):
        _, current = new_stream(device_place)
        with current:
            for _ in range(100):
                large += 1
            y = a @ large[-23:]
            assert_same(device_place.host(y), given @ device_place.host(large[-23:]))


def test_a_graph_replays_an_update_and_a_product(device_place):
    given = rectangle()
    a = device_place.matrix(given, updatable=True)
    values, x, y = map(device_place.array, (given.data, numbers(23), np.zeros(37)))
    for _ in range(40):
        a.dot(x, out=y)

    def work():
        a.update(values)
        a.dot(x, out=y)

    stream, current = new_stream(device_place)
    if hasattr(device_place, "cupy"):
        with current:
            stream.begin_capture()
            work()
            replay = stream.end_capture().launch
    else:
        graph = device_place.torch.cuda.CUDAGraph()
        with device_place.torch.cuda.graph(graph):
            work()
        replay = graph.replay
    values += 1
    given.data += 1
    replay()
    assert_same(device_place.host(y), given @ numbers(23))


def test_set_ups_and_solves_follow_the_streams_earlier_work(device_place):
    given, b = definite(), numbers(60)
    a, large = device_place.sparse(given), device_place.array(np.zeros(1 << 24))
    values, there = a.data if hasattr(device_place, "cupy") else a.values(), device_place.array(b)
    _, current = new_stream(device_place)
    weft.spgemm(a, a)  # which waits for the copies

    def double_late():
        for _ in range(100):
            large[...] += 1
        values[...] *= 2
        given.data *= 2

    with current:
        double_late()
        assert_allclose(device_place.scipy(weft.spgemm(a, a)).toarray(), (given @ given).toarray())
        double_late()
        assert residual(sparse.tril(given), device_place.host(weft.Triangular(a).solve(there)), b) <= 1e-14
        double_late()
        assert residual(given, device_place.host(weft.solve(a, there)), b) <= 1e-8
