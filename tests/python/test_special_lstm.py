"""LSTM and UNIDIRECTIONAL_SEQUENCE_LSTM against LiteRT, over runs that carry their state on."""

from dataclasses import dataclass

import numpy as np
import pytest
from oracle import check_output
from special_support import (
    BAD_FILE,
    HALF,
    UNSUPPORTED,
    Library,
    Network,
    check_under_oclgrind,
    grid,
    litert_runs,
)
from tflite_writer import ABSENT, options

RELU, RELU_N1_TO_1, RELU6, TANH = 1, 2, 3, 4
RUNS = 4


@dataclass
class Layer:
    form: str = "float"  # Or "hybrid", or "integer".
    batch: int = 2
    steps: int = 5  # 0 for the LSTM operator.
    inputs: int = 11
    cells: int = 21
    projection: int = 0
    projection_bias: bool = True
    cifg: bool = False
    peepholes: bool = False
    normalised: bool = False
    diagonal: tuple = ()  # Gates.
    time_major: bool = False
    asymmetric: bool = False
    activation: int = TANH
    cell_clip: float = 0
    projection_clip: float = 0
    cell_exponent: int = -11
    byte: type = np.int8


class Layers(Network):
    def __init__(self, *layers):
        super().__init__()
        self.feeds = [[] for _ in range(RUNS)]
        for layer in layers:
            self.add(layer)

    def values(self, shape, spread, dtype=np.float32, scale=None, mean=0):
        values = self.random.normal(mean, spread, shape)
        if dtype == np.float32:
            return self.constant(values)
        signed = np.int8 if dtype == np.uint8 else dtype
        scale = scale or np.abs(values).max() / np.iinfo(signed).max
        levels = np.round(values / scale).astype(signed).view(dtype)
        return self.constant(levels, dtype=dtype, **grid(scale))

    def scale_of(self, tensor):
        return self.graph.tensors[tensor].quantization.scale[0]

    def sequence(self, layer):
        outer = [layer.steps, layer.batch] if layer.time_major else [layer.batch, layer.steps]
        shape = [*(outer if layer.steps else [layer.batch]), layer.inputs]
        for feed in self.feeds:
            if layer.form == "integer":
                feed.append(self.random.integers(-128, 128, shape, np.int8))
            else:
                feed.append(self.random.uniform(-2, 2.5, shape).astype(np.float32))
        if layer.form == "integer":
            return self.input(shape, dtype=np.int8, **grid(0.017, -9)), shape
        return self.input(shape), shape

    def add(self, layer):
        integer, cells = layer.form == "integer", layer.cells
        width = layer.projection or cells
        matrix = np.float32 if layer.form == "float" else layer.byte
        short, long = (np.int16, np.int32) if integer else (np.float32, np.float32)
        hidden = grid(1 / 130, 6)
        result = {"dtype": np.int8, **(grid(1 / 110, -5) if layer.projection else hidden)}
        memory = {"dtype": np.int16, **grid(2.0**layer.cell_exponent)}
        result, memory = (result, memory) if integer else ({}, {})

        def gates(make, present=True):
            return [make(g) if present and (g or not layer.cifg) else ABSENT for g in range(4)]

        def recurrent(gate):
            if gate in layer.diagonal:
                return self.values(cells, 1)
            return self.values((cells, width), 1.5 / width**0.5, matrix)

        def bias(gate):
            if integer and layer.normalised:
                return self.values(cells, 0.5, long, self.scale_of(norms[gate]) / 1024)
            return self.values(cells, 0.5, long, integer and self.scale_of(weights[gate]) * 0.017)

        x, shape = self.sequence(layer)
        weights = gates(lambda _: self.values((cells, layer.inputs), layer.inputs**-0.5, matrix))
        peepholes = gates(
            lambda _: self.values(cells, 0.5, short if integer else matrix), layer.peepholes
        )
        norms = gates(lambda _: self.values(cells, 0.3, short, mean=1), layer.normalised)
        projection = [ABSENT, ABSENT]
        if layer.projection:
            projection[0] = self.values((width, cells), 1.5 / cells**0.5, matrix)
        if layer.projection and layer.projection_bias:
            scale = integer and self.scale_of(projection[0]) / 130
            projection[1] = self.values(width, 0.2, long, scale)
        operands = [x, *weights, *gates(recurrent), *peepholes[:2], peepholes[3], *gates(bias)]
        operands += [
            *projection,
            self.tensor([layer.batch, width], is_variable=True, **result),
            self.tensor([layer.batch, cells], is_variable=True, **memory),
            *(norms if layer.normalised or integer else []),
        ]
        self.add_operator(layer, operands, [*shape[:-1], width], result, integer and hidden)

    def add_operator(self, layer, operands, shape, result, hidden):
        fields = {"fused_activation_function": layer.activation, "cell_clip": layer.cell_clip}
        fields |= {"proj_clip": layer.projection_clip}
        fields |= {"asymmetric_quantize_inputs": layer.asymmetric}
        kind, table = "LSTM", options("LSTM", **fields)
        if layer.steps:
            fields |= {"diagonal_recurrent_tensors": bool(layer.diagonal)}
            kind = "UNIDIRECTIONAL_SEQUENCE_LSTM"
            table = options("UnidirectionalSequenceLSTM", time_major=layer.time_major, **fields)
        self.output(self.operator(kind, operands, table, str(layer), shape=shape, **result))
        if hidden:
            grids = [*(grid((1 + gate) / 7000) for gate in range(4)), hidden]
            inner = [self.tensor([0], dtype=np.int16, **fields) for fields in grids]
            self.graph.operators[-1].intermediates = inner


def every_option(form):
    whole = {"peepholes": True, "normalised": True, "cell_clip": 0.9, "projection_clip": 0.7}
    return [
        Layer(form),
        Layer(form, batch=1, steps=1, cells=32),
        Layer(form, batch=3, time_major=True, cifg=True, cell_clip=0.6, asymmetric=True),
        Layer(form, peepholes=True, steps=0),
        Layer(form, normalised=True, cifg=True, time_major=True),
        Layer(form, projection=30, projection_bias=False, steps=0, asymmetric=True),
        Layer(form, projection=21, **whole),
        Layer(form, projection=9, **whole),
        Layer(form, projection=9, batch=3, time_major=True, cifg=True, **whole),
    ]


def compare(library, layers, tolerance, **settings):
    network = Layers(*layers)
    content = network.serialise()
    expected = litert_runs(content, network.feeds)
    actual = library.runs(content, network.feeds, **settings)
    for index, layer in enumerate(layers):
        ours, theirs = (
            np.stack([outputs[index] for outputs in runs]) for runs in (actual, expected)
        )
        if layer.form == "integer":
            assert len(np.unique(theirs)) > 30, layer
            np.testing.assert_array_equal(ours, theirs, str(layer), strict=True)
        else:
            check_output(str(layer), ours, theirs, tolerance)


@pytest.fixture(scope="module")
def library(build_dir):
    return Library(build_dir)


@pytest.mark.parametrize(
    ("form", "family"),
    [
        ("float", "cpu"),
        ("hybrid", "cpu"),
        ("integer", "cpu"),
        ("integer", "nvidia"),
        ("float", "generic"),
    ],
)
def test_every_option_matches_as_state_carries_on(library, form, family):
    compare(library, every_option(form), 2e-5, family=family)


def test_a_cpu_may_spread_a_step_over_its_cores(library):
    layers = [Layer(form, steps=2) for form in ("float", "hybrid", "integer")]
    compare(library, layers, 2e-5, family="cpu", variant="vector")


def test_activations_and_diagonal_recurrence(library):
    layers = [Layer(activation=kind, cell_clip=8, steps=2) for kind in (RELU, RELU_N1_TO_1, RELU6)]
    layers += [Layer(diagonal=(0, 1, 2, 3)), Layer(diagonal=(1, 3), peepholes=True)]
    layers += [Layer("hybrid", diagonal=(0, 1, 2, 3)), Layer("hybrid", diagonal=(0, 2))]
    compare(library, [*layers, Layer("hybrid", byte=np.uint8, peepholes=True)], 2e-5)


def test_integer_cells_of_every_scale(library):
    layers = [Layer("integer", steps=40, cell_exponent=exponent) for exponent in range(-15, -8)]
    compare(library, layers, 0)


@pytest.mark.parametrize("settings", [{}, {"max_launch_work": 1 << 20}, {"variant": "vector"}])
def test_long_sequences_may_be_cut_into_launches(library, settings):
    layers = [Layer("integer", steps=150, cells=70, normalised=True)]
    compare(library, [*layers, Layer(steps=150, cells=70, projection=40)], 1e-4, **settings)


def basic_kernel(network, batch=3, inputs=5, cells=7):
    widths = [cells, cells, inputs + cells, 4 * cells]
    x = network.input([batch, inputs])
    output, memory = (network.tensor([batch, cells], is_variable=True) for _ in range(2))
    weights, bias = network.values((4 * cells, inputs + cells), 0.5), network.values(4 * cells, 1)
    table = options("LSTM", kernel_type=1, fused_activation_function=TANH)
    network.operator("LSTM", [x, output, weights, bias, memory], table, shape=[batch, cells])
    results = network.graph.operators[-1].outputs
    results += [network.tensor([batch, width]) for width in widths[1:]]
    network.output(*results)
    return [[network.random.normal(size=(batch, inputs)).astype(np.float32)] for _ in range(RUNS)]


def test_the_basic_kernel(library):
    network = Layers()
    feeds = basic_kernel(network)
    content = network.serialise()
    for ours, theirs in zip(library.runs(content, feeds), litert_runs(content, feeds), strict=True):
        for index in range(4):
            check_output(f"output {index}", ours[index], theirs[index], 2e-5)


def operand(network, index):
    return network.graph.tensors[network.graph.operators[0].inputs[index]]


def leave_out(index):
    return lambda network: network.graph.operators[0].inputs.__setitem__(index, ABSENT)


def swap_in(index, other):
    def damage(network):
        inputs = network.graph.operators[0].inputs
        inputs[index] = inputs[other]

    return damage


def set_intermediates(count):
    def damage(network):
        operator = network.graph.operators[0]
        operator.intermediates = (operator.intermediates * 3)[:count]

    return damage


def set_scale(index, scale):
    return lambda network: setattr(operand(network, index).quantization, "scale", [scale])


@pytest.mark.parametrize(
    ("damage", "status", "words"),
    [
        (leave_out(2), BAD_FILE, "input 2"),
        (leave_out(5), BAD_FILE, "input 5"),
        (leave_out(10), BAD_FILE, "input 10"),
        (leave_out(16), BAD_FILE, "input 16"),
        (leave_out(19), BAD_FILE, "input 19"),
        (swap_in(3, 7), BAD_FILE, "input 3"),
        (swap_in(13, 17), BAD_FILE, "input 13"),
        (swap_in(13, 10), UNSUPPORTED, "int16"),
        (set_intermediates(2), BAD_FILE, "intermediate"),
        (set_intermediates(12), UNSUPPORTED, "8-bit gates"),
        (set_scale(19, 0.003), BAD_FILE, "power of two"),
        (set_scale(19, 2.0**-4), UNSUPPORTED, "scale"),
        (set_scale(2, 1e30), BAD_FILE, "scales"),
    ],
)
def test_a_damaged_layer_is_refused(library, damage, status, words):
    network = Layers(Layer("integer", projection=9, peepholes=True))
    assert library.refusal(network.serialise()) is None
    damage(network)
    refusal = library.refusal(network.serialise())
    assert refusal[0] == status and words in refusal[1], refusal


@pytest.mark.parametrize("family", ["nvidia", "generic"])
def test_kernels_are_clean_under_oclgrind(run, tmp_path, family):
    small = {"steps": 2, "inputs": 3, "cells": 5}
    whole = {"normalised": True, "peepholes": True, "projection": 3}
    forms = ["integer", "hybrid"]
    network = Layers(*(Layer(form, **small, **more) for form in forms for more in ({}, whole)))
    content, inputs = network.serialise(), network.feeds[0]
    actual = check_under_oclgrind(run, tmp_path, content, inputs, family)
    for index, expected in enumerate(litert_runs(content, [inputs])[0]):
        check_output(f"output {index}", actual[index], expected, 2e-5)


def test_half_precision_is_close_and_leaves_integers_exact(library):
    layers = [Layer(form, projection=16, peepholes=True) for form in ("float", "integer")]
    compare(library, layers, 5e-3, precision=HALF)
