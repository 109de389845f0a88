"""The C examples give the answers that NumPy does."""

import io
import json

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


def test_train_learns_and_a_resumed_run_ends_in_the_same_bytes(run, tmp_path):
    whole, parts = tmp_path / "whole.safetensors", tmp_path / "parts.safetensors"
    lines = run("example-train", whole, 3).stdout.splitlines()
    assert len(lines) == 3
    assert float(lines[-1].split()[-1]) > 0.95
    assert run("example-train", parts, 1).stdout.splitlines() == lines[:1]
    assert run("example-train", parts, 3).stdout.splitlines() == lines[1:]
    content = whole.read_bytes()
    assert parts.read_bytes() == content
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    assert header["__metadata__"]["steps"] == "120"
    assert header["filter/velocity"]["shape"] == [16, 3, 3, 1]


def test_train_leaves_a_checkpoint_of_another_model_alone(run, tmp_path):
    """The file is also a small seed for the fuzzer, even without a device."""
    metadata = {"cleat_checkpoint": "1", "optimiser": "Adam", "steps": "3", "learning_rate": "0.5"}
    tensor = {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]}
    header = json.dumps({"__metadata__": metadata | {"note": "\U0001f600\n"}, "w": tensor}).encode()
    content = len(header).to_bytes(8, "little") + header + bytes(8)
    path = tmp_path / "other.safetensors"
    path.write_bytes(content)
    assert '"w", which the trainer lacks' in run("example-train", path, status=1).stderr
    assert path.read_bytes() == content
