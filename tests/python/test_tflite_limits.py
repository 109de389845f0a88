"""Small files that would take a great deal of the host's memory."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from test_tflite_sparse import compressed_level
from tflite_support import UNSUPPORTED, quantised
from tflite_writer import ABSENT, options, with_fields

TOO_MUCH = "derived constants of more than 256 MiB"


def assert_refused(info, model, start):
    (line,) = info(model.serialise(), UNSUPPORTED)["unsupported"]
    assert line.startswith(start)


def test_the_steps_of_all_lstms_count_together(model, info):
    x = model.input([1, 40000, 1])
    weights = [model.weights(2, 1)] * 4 + [model.weights(2, 2)] * 4 + [ABSENT] * 3
    weights += [model.weights(2)] * 4 + [ABSENT] * 2
    for _ in range(2):
        states = [model.tensor([1, 2], is_variable=True) for _ in range(2)]
        inputs = [x, *weights, *states]
        model.emit("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, "UnidirectionalSequenceLSTM")
    assert_refused(info, model, "UNIDIRECTIONAL_SEQUENCE_LSTM: more than 65536 steps in all")


def test_the_roots_of_all_transforms_count_together(model, info):
    inputs = [model.input([1, 2]), model.ints([1, 1 << 24])]
    for _ in range(3):
        model.emit("COMPLEX_ABS", [model.operator("RFFT2D", inputs, dtype=np.complex64)])
    assert_refused(info, model, f"RFFT2D: {TOO_MUCH}")


def test_a_shared_filter_counts_each_time_it_is_rearranged(model, info):
    kind = quantised(np.int8)
    weights = model.constant(np.ones((512, 1, 1, 512)), **quantised(np.int8, [0.1] * 512))
    inputs = [model.ints([1, 8, 8, 512]), weights, model.input([1, 1, 1, 512], **kind)]
    for _ in range(20):
        model.emit("TRANSPOSE_CONV", inputs, "TransposeConv", kind, stride_h=8, stride_w=8)
    assert_refused(info, model, f"TRANSPOSE_CONV: {TOO_MUCH}")


def test_the_delegate_leaves_a_vast_sparse_tensor(model, host):
    rows, columns = 2, 1 << 24
    levels = [
        with_fields(schema.DimensionMetadataT(), dense_size=rows),
        compressed_level([0, 1, 1], [0], "Int32"),
    ]
    form = with_fields(schema.SparsityParametersT(), traversal_order=[0, 1], dim_metadata=levels)
    weights = model.tensor([rows, columns], buffer=model.buffer(bytes(4)), sparsity=form)
    inputs = [model.input([1, columns]), weights, ABSENT]
    model.output(model.operator("FULLY_CONNECTED", inputs, options("FullyConnected")))
    host.interpreter(model.serialise())
    assert host.left() == {"FULLY_CONNECTED": "sparse tensors that cannot be expanded"}
