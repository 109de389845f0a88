"""The C examples give the answers that NumPy does."""

import io

import numpy as np
import pytest


def printed_numbers(result):
    return np.loadtxt(io.StringIO(result.stdout))


def test_convolve_applies_sobels_filter(run):
    picture = np.outer([1, 2, 3, 4], [0, 0, 1, 1, 0, 0])
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(picture, 1), (3, 3))
    expected = np.tensordot(windows, np.outer([1, 2, 1], [-1, 0, 1]))
    np.testing.assert_allclose(printed_numbers(run("example-convolve")), expected, atol=1e-5)


def test_graph_classifies_both_samples(run):
    samples = np.array([[2, 0.5, 0, 0], [0, 1, 1, 0.5]])
    weights = np.array([[1, 0, -1], [0, 2, 0], [-1, 0, 1], [1, -1, 2]])
    powers = np.exp(np.maximum(samples @ weights + [0.5, 0, -0.5], 0))
    expected = powers / powers.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(printed_numbers(run("example-graph")), expected, atol=1e-4)


@pytest.mark.parametrize("example", ["example-convolve", "example-graph"])
def test_an_example_says_why_it_failed(run, example):
    result = run(example, env={"CLEAT_DEVICE": "no such device"}, status=1)
    assert "no such device" in result.stderr
    assert result.stdout == ""
