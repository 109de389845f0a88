"""MediaPipe's custom operators, against XNNPACK where it takes them and otherwise against loops."""

import numpy as np
import pytest
from oracle import check_output
from special_support import (
    BAD_FILE,
    FAMILIES,
    Library,
    Network,
    check_under_oclgrind,
    litert_runs,
)

SAME, VALID = 1, 2
RELU = 1
POOL, UNPOOL, CONVOLVE = "MaxPoolingWithArgmax2D", "MaxUnpooling2D", "Convolution2DTransposeBias"


@pytest.fixture(scope="module")
def library(build_dir):
    return Library(build_dir)


def pool_options(padding, window, stride, activation=0):
    return np.array([padding, *stride[::-1], *window[::-1], activation, -1, -1], "<i4").tobytes()


class Pairs(Network):
    """Pools, each followed by the unpooling that undoes it. Inputs are full of ties."""

    def __init__(self):
        super().__init__()
        self.arrays = []

    def add(self, shape, padding, window, stride, activation=0, show_indices=True):
        self.arrays.append(self.random.integers(-4, 2, shape).astype(np.float32))
        size, window, stride = np.array(shape[1:3]), np.array(window), np.array(stride)
        small = -(-size // stride) if padding == SAME else (size - window) // stride + 1
        large = small * stride if padding == SAME else (small - 1) * stride + window
        small, large = ([shape[0], *sides.tolist(), shape[3]] for sides in (small, large))
        settings = pool_options(padding, window, stride, activation)
        pooled = self.custom(POOL, [self.input(shape)], settings, [small, small])
        if all(window == stride):  # Both paddings mean the same, and XNNPACK takes only this one.
            settings = pool_options(VALID, window, stride)
        self.output(*pooled[: 1 + show_indices], *self.custom(UNPOOL, pooled, settings, [large]))
        return small, large


@pytest.mark.parametrize("family", FAMILIES)
def test_pooling_and_unpooling_match_xnnpack(library, family):
    pairs = Pairs()
    for shape, padding, window in [
        ((1, 8, 6, 32), SAME, (2, 2)),
        ((2, 7, 9, 5), SAME, (3, 4)),
        ((2, 7, 9, 3), VALID, (2, 4)),
        ((1, 5, 4, 1), VALID, (1, 2)),
    ]:
        pairs.add(shape, padding, window, window, show_indices=False)
    content = pairs.serialise()
    expected = litert_runs(content, [pairs.arrays], xnnpack=True)[0]
    actual = library.runs(content, [pairs.arrays], family)[0]
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        check_output(f"output {index}", ours, theirs, 0)


def pool_and_unpool(image, small, large, padding, window, stride):
    def margin(outer):
        reach = (np.array(small[1:3]) - 1) * stride + window
        return np.maximum(reach - outer[1:3], 0) // 2 * (padding == SAME)

    values, indices = np.zeros(small, np.float32), np.zeros(small, np.float32)
    spread = np.zeros(large, np.float32)
    taps = [np.array([y, x]) for x in range(window[1]) for y in range(window[0])]
    for n, y, x, channel in np.ndindex(*small):
        corner = np.array([y, x]) * stride
        places = [(tap, corner + tap - margin(image.shape)) for tap in taps]
        inside = [(tap, at) for tap, at in places if all(at >= 0) and all(at < image.shape[1:3])]
        tap, at = max(inside, key=lambda place: image[n, *place[1], channel])
        values[n, y, x, channel] = max(image[n, *at, channel], 0)
        indices[n, y, x, channel] = tap[0] * window[1] + tap[1]
        to = corner + tap - margin(large)
        if all(to >= 0) and all(to < large[1:3]):
            spread[n, *to, channel] = values[n, y, x, channel]
    return values, indices, spread


@pytest.mark.parametrize("padding", [SAME, VALID])
@pytest.mark.parametrize(("window", "stride"), [((3, 3), (2, 2)), ((2, 5), (3, 1))])
def test_windows_may_overlap_or_lie_apart(library, padding, window, stride):
    pairs = Pairs()
    shapes = pairs.add((2, 7, 8, 5), padding, window, stride, RELU)
    expected = pool_and_unpool(pairs.arrays[0], *shapes, padding, window, stride)
    actual = library.runs(pairs.serialise(), [pairs.arrays])[0]
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        check_output(f"output {index}", ours, theirs, 0)


def test_indices_outside_the_window_place_nothing(library):
    network, shape = Network(), [1, 1, 1, 6]
    operands = [network.input(shape), network.input(shape)]
    settings = pool_options(VALID, (2, 2), (2, 2))
    network.output(*network.custom(UNPOOL, operands, settings, [[1, 2, 2, 6]]))
    indices = np.array([1.1, 2, 4, -1, 1e30, np.inf], np.float32).reshape(shape)
    actual = library.runs(network.serialise(), [[np.ones(shape, np.float32), indices]])[0][0]
    assert np.argwhere(actual).tolist() == [[0, 0, 1, 0], [0, 1, 0, 1]]


def test_transposed_convolutions_match_xnnpack(library):
    network, inputs = Network(), []
    for padding, window, stride, size in [
        (SAME, (2, 2), (2, 2), (10, 12)),
        (SAME, (3, 3), (2, 2), (10, 12)),
        (SAME, (3, 4), (2, 3), (9, 17)),
        (SAME, (3, 3), (1, 1), (5, 6)),
        (VALID, (3, 4), (2, 3), (11, 19)),
        (VALID, (3, 2), (2, 3), (12, 19)),
    ]:
        inputs.append(network.random.normal(size=(2, 5, 6, 8)).astype(np.float32))
        constants = [network.random.normal(size=shape) for shape in [(3, *window, 8), 3]]
        operands = [network.input(inputs[-1].shape), *map(network.constant, constants)]
        settings = np.array([padding, *stride[::-1]], "<i4").tobytes()
        network.output(*network.custom(CONVOLVE, operands, settings, [[2, *size, 3]]))
    content = network.serialise()
    expected = litert_runs(content, [inputs], xnnpack=True)[0]
    for index, ours in enumerate(library.runs(content, [inputs])[0]):
        check_output(f"output {index}", ours, expected[index], 2e-5)


@pytest.mark.parametrize("operator", [0, 1])
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (pool_options(SAME, (2, 2), (2, 2))[:19], "bytes"),
        (pool_options(0, (2, 2), (2, 2)), "padding"),
        (pool_options(SAME, (2, 0), (2, 2)), "window"),
        (pool_options(SAME, (2, 2), (-1, 2)), "stride"),
        (pool_options(VALID, (2**31 - 1, 2), (2, 2)), ""),
    ],
)
def test_damaged_options_are_refused(library, operator, settings, words):
    pairs = Pairs()
    pairs.add((1, 4, 4, 2), SAME, (2, 2), (2, 2))
    pairs.graph.operators[operator].customOptions = np.frombuffer(settings, np.uint8)
    status, message = library.refusal(pairs.serialise())
    assert status == BAD_FILE and words in message, message


def test_kernels_are_clean_under_oclgrind(run, tmp_path):
    pairs, geometry = Pairs(), (SAME, (3, 3), (2, 2))
    shapes = pairs.add((1, 5, 4, 5), *geometry, RELU)
    actual = check_under_oclgrind(run, tmp_path, pairs.serialise(), pairs.arrays, "nvidia")
    for ours, theirs in zip(
        actual, pool_and_unpool(pairs.arrays[0], *shapes, *geometry), strict=True
    ):
        check_output("an output", ours, theirs, 0)
