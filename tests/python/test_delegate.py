"""What the delegate claims inside LiteRT, and what it then computes."""

import importlib.util
import os
import subprocess
import sys

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from delegate_support import (
    assert_close,
    assert_matches_litert,
    convolution,
    convolve,
    finished,
    interrupted,
    invoke,
    noise,
    on_the_cpu,
)
from oracle import litert_outputs
from tflite_support import Model
from tflite_writer import ABSENT, options, with_fields

PICTURE = noise(1, 16, 16, 4)
VALID = schema.Padding.VALID
TANH = schema.ActivationFunctionType.TANH

with_and_without_xnnpack = pytest.mark.parametrize("xnnpack", [False, True])


@with_and_without_xnnpack
def test_a_supported_model_is_one_partition(host, xnnpack):
    interpreter = host.interpreter(convolution(), xnnpack=xnnpack)
    assert_matches_litert(interpreter, convolution(), [PICTURE])
    assert (host.partitions(), host.left()) == ([1], {})
    assert [node["op_name"] for node in interpreter._get_ops_details()] == ["CONV_2D", "DELEGATE"]


@with_and_without_xnnpack
def test_what_cleat_lacks_stays_with_tflite_and_the_log_says_why(host, xnnpack):
    interpreter = host.interpreter(interrupted(), xnnpack=xnnpack)
    assert_matches_litert(interpreter, interrupted(), [PICTURE])
    assert host.partitions() == [2]
    assert list(host.left()) == ["CAST"]
    assert "float64" in host.left()["CAST"]


def test_a_model_with_nothing_to_claim_still_runs(host, model):
    content = finished(model, on_the_cpu(model, model.data(3)))
    assert_matches_litert(host.interpreter(content), content, model.arrays)
    assert host.partitions() == [0]


def test_every_tensor_can_be_preserved(host, model):
    first = convolve(model, model.data(1, 16, 16, 4))
    content = finished(model, convolve(model, first))
    interpreter = host.interpreter(content, experimental_preserve_all_tensors=True)
    assert_matches_litert(interpreter, content, model.arrays)
    assert_close([interpreter.get_tensor(first)], litert_outputs(convolution(), model.arrays))


def test_rank_five_is_claimed_and_rank_seven_is_not(host, model):
    x = model.data(1, 4, 4, 18)
    for shape in [[1, 4, 4, 3, 6], [1, 2, 2, 2, 2, 3, 6]]:
        high = model.operator("RESHAPE", [x, model.ints(shape)])
        total = model.operator("ADD", [high, high], options("Add"))
        x = model.operator("RESHAPE", [total, model.ints([1, 4, 4, 18])])
    content = finished(model, x)
    assert_matches_litert(host.interpreter(content), content, model.arrays)
    assert "took 3 of 6 nodes" in host.log
    assert "rank above 6" in host.left()["ADD"]


def test_a_convolution_without_its_options_is_not_guessed_at(host, model):
    result = convolve(model, model.data(1, 16, 16, 4))
    model.graph.operators[0].builtinOptions = None
    model.graph.operators[0].builtinOptionsType = 0
    model.output(result)
    host.interpreter(model.serialise())
    assert "unknown options" in host.left()["CONV_2D"]


def test_weights_need_not_be_aligned(host):
    content = convolution()
    for padding in range(1, 3):
        model = Model()
        result = convolve(model, model.data(1, 16, 16, 4))
        model.output(result)
        buffer = model.model.buffers[1]
        weights, buffer.data, buffer.offset = buffer.data.tobytes(), None, 2
        buffer.size = len(weights)
        buffer.offset = len(model.serialise()) + padding
        moved = model.serialise() + bytes(padding) + weights
        actual = invoke(host.interpreter(moved), [PICTURE])
        assert_close(actual, litert_outputs(content, [PICTURE]))


# ---- Resizing ----


@with_and_without_xnnpack
@pytest.mark.parametrize("make", [convolution, interrupted])
def test_an_input_can_be_resized_and_resized_back(host, make, xnnpack):
    interpreter = host.interpreter(make(), xnnpack=xnnpack)
    for shape in [(1, 16, 16, 4), (1, 24, 12, 4), (3, 5, 5, 4), (1, 16, 16, 4)]:
        assert_matches_litert(interpreter, make(), [noise(*shape)])


def test_shapes_that_do_not_fit_are_an_error_that_can_be_put_right(host):
    interpreter = host.interpreter(convolution())
    invoke(interpreter, [PICTURE])
    with pytest.raises(RuntimeError, match=r"Cleat delegate: .*CONV_2D.* 5 channels.*these shapes"):
        invoke(interpreter, [noise(1, 16, 16, 5)])
    with pytest.raises(RuntimeError, match="7 axes, and Cleat takes at most 6"):
        invoke(interpreter, [noise(1, 1, 1, 1, 16, 16, 4)])
    assert_matches_litert(interpreter, convolution(), [PICTURE])


def flatten(model, x, measured):
    """As Keras does where the batch is open."""
    shape = model.operator("SHAPE", [measured], options("Shape", out_type=2), dtype=np.int32)
    first = [shape, model.ints([0]), model.ints([1]), model.ints([1])]
    settings = options("StridedSlice", shrink_axis_mask=1)
    batch = model.operator("STRIDED_SLICE", first, settings, dtype=np.int32)
    sizes = [batch, model.ints(-1)]
    sizes = model.operator("PACK", sizes, options("Pack", values_count=2), dtype=np.int32)
    return model.operator("RESHAPE", [x, sizes])


def test_an_open_batch_with_its_shape_arithmetic_is_one_partition(host, model):
    x = convolve(model, model.data(1, 8, 8, 4, shape_signature=[-1, 8, 8, 4]))
    content = finished(model, flatten(model, x, x))
    interpreter = host.interpreter(content)
    assert (host.partitions(), host.left()) == ([1], {})
    for batch in [5, 1]:
        assert_matches_litert(interpreter, content, [noise(batch, 8, 8, 4)])


@with_and_without_xnnpack
def test_sizes_are_not_passed_from_one_partition_to_another(host, model, xnnpack):
    x = convolve(model, model.data(1, 8, 8, 4, shape_signature=[-1, 8, 8, 4]))
    flat = flatten(model, on_the_cpu(model, x), x)
    content = finished(model, model.operator("ADD", [flat, flat], options("Add")))
    interpreter = host.interpreter(content, xnnpack=xnnpack)
    assert set(host.left()) == {"CAST", "SHAPE", "STRIDED_SLICE", "PACK", "RESHAPE"}
    for batch in [5, 1, 2]:
        assert_matches_litert(interpreter, content, [noise(batch, 8, 8, 4)])


def test_placeholder_sizes_need_not_fit(host, model):
    x = model.input([1, 1, 1, 4], shape_signature=[1, -1, -1, 4])
    for _ in range(2):
        x = convolve(model, x, padding=VALID)
        with_fields(model.graph.tensors[x], shape=[1, 1, 1, 4], shape_signature=[1, -1, -1, 4])
    model.output(x)
    interpreter = host.interpreter(model.serialise())
    assert (host.partitions(), host.left()) == ([1], {})
    interpreter.allocate_tensors()
    with pytest.raises(RuntimeError, match=r"Cleat delegate: .*CONV_2D.*these shapes"):
        interpreter.invoke()
    assert_matches_litert(interpreter, model.serialise(), [PICTURE])


@with_and_without_xnnpack
def test_a_tensor_may_change_its_shape_in_each_run(host, model, xnnpack):
    sizes = model.input([4], dtype=np.int32)
    x = model.operator("RESHAPE", [model.data(1024), sizes], shape=[1, 16, 16, 4])
    model.output(convolve(model, x))
    content = model.serialise()
    interpreter = host.interpreter(content, xnnpack=xnnpack)
    assert (host.partitions(), list(host.left())) == ([1], ["RESHAPE"])
    interpreter.allocate_tensors()
    for shape in [(1, 16, 16, 4), (2, 32, 4, 4), (2, 32, 4, 4), (1, 16, 16, 4)]:
        arrays = [np.array(shape, np.int32), noise(1024)]
        assert_close(invoke(interpreter, arrays, allocate=False), litert_outputs(content, arrays))


def test_a_tensor_of_unknown_rank_gives_a_right_result(host, model):
    x = model.operator("RESHAPE", [model.data(1024), model.input([4], dtype=np.int32)])
    x = convolve(model, x)
    model.output(model.operator("ADD", [x, x], options("Add")))
    arrays = [noise(1024), np.array([1, 16, 16, 4], np.int32)]
    assert_matches_litert(host.interpreter(model.serialise()), model.serialise(), arrays)
    assert set(host.left()) == {"RESHAPE", "CONV_2D"}


# ---- Constants ----


def half_weights(model):
    return model.operator("DEQUANTIZE", [model.weights(4, 3, 3, 4, dtype=np.float16)])


def test_a_later_partition_has_its_folded_weights(host, model):
    first, second = half_weights(model), half_weights(model)
    x = on_the_cpu(model, convolve(model, model.data(1, 16, 16, 4), first))
    content = finished(model, convolve(model, x, second))
    assert_matches_litert(host.interpreter(content), content, model.arrays)
    assert (host.partitions(), list(host.left())) == ([2], ["CAST"])


def test_a_partition_may_hold_nothing_but_folding(host, model):
    weights = half_weights(model)
    content = finished(model, convolve(model, on_the_cpu(model, model.data(1, 8, 8, 4)), weights))
    assert_matches_litert(host.interpreter(content), content, model.arrays)
    assert list(host.left()) == ["CAST"]


def test_folded_weights_are_there_for_tflite_and_as_an_output(host, model):
    shared, given_out = half_weights(model), half_weights(model)
    x = convolve(model, convolve(model, model.data(1, 16, 16, 4), shared), given_out)
    content = finished(model, x, on_the_cpu(model, shared), given_out)
    assert_matches_litert(host.interpreter(content), content, model.arrays)
    assert "makes a constant" in host.left()["DEQUANTIZE"]
    assert "took 3 of 6 nodes" in host.log


# ---- State ----


def recurrent():
    model, cells = Model(), 4
    x = model.data(1, 2, 3)
    operands = [x, *(model.weights(cells, 3) for _ in range(4))]
    operands += [*(model.weights(cells, cells) for _ in range(4)), *[ABSENT] * 3]
    operands += [*(model.weights(cells) for _ in range(4)), *[ABSENT] * 2]
    operands += [*(model.tensor([1, cells], is_variable=True) for _ in range(2)), *[ABSENT] * 4]
    settings = options("UnidirectionalSequenceLSTM", fused_activation_function=TANH)
    return finished(model, model.operator("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, settings))


def test_state_carries_over_until_it_is_reset(host):
    delegated = host.interpreter(recurrent())
    assert (host.partitions(), host.left()) == ([1], {})
    plain = host.plain_interpreter(recurrent())
    steps = [[noise(1, 2, 3)]] * 3
    delegated.allocate_tensors()
    expected = [invoke(plain, arrays, allocate=False) for arrays in steps]
    assert np.abs(expected[0][0] - expected[1][0]).max() > 0.01
    for _ in range(2):
        for arrays, outputs in zip(steps, expected, strict=True):
            assert_close(invoke(delegated, arrays, allocate=False), outputs)
        delegated.reset_all_variables()


def test_the_basic_lstm_writes_its_state_back_to_its_inputs(host, model):
    x, shown, memory = model.data(1, 3), model.data(1, 4), model.data(1, 4)
    settings = options("LSTM", fused_activation_function=TANH, kernel_type=1)
    result = model.operator(
        "LSTM", [x, shown, model.weights(16, 7), model.weights(16), memory], settings
    )
    model.graph.operators[0].outputs += [model.tensor([]) for _ in range(3)]
    content = finished(model, result)
    delegated, plain = host.interpreter(content), host.plain_interpreter(content)
    assert host.partitions() == [1]
    for interpreter in delegated, plain:
        invoke(interpreter, model.arrays)
        interpreter.invoke()
    assert_close([delegated.get_tensor(result)], [plain.get_tensor(result)])


# ---- Several subgraphs ----


def begin_subgraph(model):
    model.graph = with_fields(schema.SubGraphT(), tensors=[], inputs=[], outputs=[], operators=[])
    model.model.subgraphs.append(model.graph)


@with_and_without_xnnpack
@pytest.mark.parametrize("growing", [False, True])
def test_the_body_of_a_loop_is_claimed(host, model, growing, xnnpack):
    def variables():
        return model.input([], dtype=np.int32), model.input([1, 4, 4, 4])

    settings = options("While", cond_subgraph_index=1, body_subgraph_index=2)
    model.operator("WHILE", variables(), settings, dtype=np.int32)
    result = model.tensor([1, 4, 4, 4])
    model.graph.operators[0].outputs.append(result)
    model.output(result)
    begin_subgraph(model)
    model.output(model.operator("LESS", [variables()[0], model.ints(3)], dtype=np.bool_))
    begin_subgraph(model)
    count, x = variables()
    if growing:
        x = model.operator("CONCATENATION", [x, x], options("Concatenation", axis=1))
    count = model.operator("ADD", [count, model.ints(1)], options("Add"), dtype=np.int32)
    model.output(count, convolve(model, x))
    interpreter = host.interpreter(model.serialise(), xnnpack=xnnpack)
    assert (host.partitions(), list(host.left())) == ([0, 1, 1], ["WHILE"])
    for first in [0, 2]:
        arrays = [np.array(first, np.int32), noise(1, 4, 4, 4)]
        assert_matches_litert(interpreter, model.serialise(), arrays)


def test_each_signature_is_claimed(host, model):
    def entry(name, index):
        return [with_fields(schema.TensorMapT(), name=name, tensor_index=index)]

    model.model.signatureDefs = []
    for index, key in enumerate(["first", "second"]):
        if index:
            begin_subgraph(model)
        x = model.input([1, 16, 16, 4])
        y = convolve(model, x)
        model.output(y)
        fields = {"inputs": entry("x", x), "outputs": entry("y", y), "subgraph_index": index}
        model.model.signatureDefs += [
            with_fields(schema.SignatureDefT(), signature_key=key, **fields)
        ]
    delegated = host.interpreter(model.serialise())
    assert host.partitions() == [1, 1]
    plain = host.plain_interpreter(model.serialise())
    for key, x in [("second", PICTURE), ("first", noise(2, 3, 5, 4))]:
        actual, expected = (each.get_signature_runner(key)(x=x)["y"] for each in (delegated, plain))
        assert_close([actual], [expected])


# ---- TensorFlow ----


IN_TENSORFLOW = """
import sys

import delegate_support as support

library, order = sys.argv[1:]
if order == "driver first":
    support.load_delegate(library)
from tensorflow import lite

delegate = lite.experimental.load_delegate(library, {"cache_dir": ""})
for content, partitions in [(support.convolution(), 1), (support.interrupted(), 2)]:
    interpreter = lite.Interpreter(model_content=content, experimental_delegates=[delegate])
    for shape in [(1, 16, 16, 4), (1, 24, 12, 4), (1, 16, 16, 4)]:
        support.assert_matches_litert(interpreter, content, [support.noise(*shape)])
        names = [node["op_name"] for node in interpreter._get_ops_details()]
        assert names.count("DELEGATE") == partitions
"""


# TensorFlow and the driver each bring an LLVM. So each order needs a process that compiles afresh.
@pytest.mark.parametrize("order", ["TensorFlow first", "driver first"])
def test_it_runs_and_resizes_in_tensorflow(host, tmp_path, order):
    if not importlib.util.find_spec("tensorflow"):
        pytest.skip("TensorFlow is not installed")
    result = subprocess.run(
        [sys.executable, "-c", IN_TENSORFLOW, host.library, order],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "POCL_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
