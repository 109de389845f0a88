"""RFFT2D and the operators that take complex numbers apart."""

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

PARTS = {"COMPLEX_ABS": np.abs, "REAL": np.real, "IMAG": np.imag}
# The input's shape and the transform's lengths.
CASES = [
    ((3, 1, 512), (1, 512)),
    ((2, 1, 400), (1, 1024)),
    ((8, 16), (8, 16)),
    ((2, 3, 7, 5), (4, 8)),
    ((2, 5, 37), (32, 32)),
    ((3, 9, 3), (4, 2)),
    ((2, 4, 4), (4, 4)),
]
LONG = [((1, 1, 40000), (1, 65536))]


@pytest.fixture(scope="module")
def library(build_dir):
    return Library(build_dir)


def spectra(cases, factor=1.0):
    network, inputs = Network(), []
    for shape, lengths in cases:
        inputs.append((factor * network.random.normal(size=shape)).astype(np.float32))
        result = [*shape[:-2], lengths[0], lengths[1] // 2 + 1]
        operands = [network.input(shape), network.constant(lengths, dtype=np.int32)]
        spectrum = network.operator("RFFT2D", operands, shape=result, dtype=np.complex64)
        network.output(*(network.operator(kind, [spectrum], shape=result) for kind in PARTS))
    return network.serialise(), inputs


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("cases", [CASES, LONG], ids=["usual", "long_transform"])
def test_transforms_are_accurate_to_a_few_roundings(library, family, cases):
    content, inputs = spectra(cases)
    actual, expected = library.runs(content, [inputs], family)[0], litert_runs(content, [inputs])[0]
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        check_output(f"{cases[index // 3]} part {index % 3}", ours, theirs, 1e-6)


def test_a_width_of_one_transforms_only_the_columns(library):
    content, inputs = spectra([((2, 8, 3), (8, 1))])
    spectrum = np.fft.rfft2(inputs[0].astype(np.float64), (8, 1))
    for ours, (kind, part) in zip(library.runs(content, [inputs])[0], PARTS.items(), strict=True):
        check_output(kind, ours, part(spectrum).astype(np.float32), 1e-6)


@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_magnitudes_survive_where_their_squares_do_not(library, factor):
    content, inputs = spectra([((2, 16), (2, 16))], factor)
    expected = litert_runs(content, [inputs])[0][0]
    check_output("magnitudes", library.runs(content, [inputs])[0][0], expected, 1e-6)


@pytest.mark.parametrize("lengths", [(1, 12), (0, 8), (4, -1), (8, 8, 8)])
def test_wrong_lengths_are_refused(library, lengths):
    status, message = library.refusal(spectra([((4, 8), lengths)])[0])
    assert status == BAD_FILE and "lengths" in message, message


def test_kernels_are_clean_under_oclgrind(run, tmp_path):
    content, inputs = spectra([((2, 7, 15), (8, 16))])
    actual = check_under_oclgrind(run, tmp_path, content, inputs, "nvidia")[0]
    check_output("magnitudes", actual, litert_runs(content, [inputs])[0][0], 1e-6)
