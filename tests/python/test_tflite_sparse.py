"""Sparse weights, in each form that the schema has."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from oracle import cleat_run
from tflite_support import BAD_FILE, plain, quantised
from tflite_writer import with_fields

COMPRESSED = schema.DimensionType.SPARSE_CSR
FLOAT = plain(np.float32)


def compressed_level(segments, indices, vector):
    fields = {"format": COMPRESSED}
    for name, values in {"array_segments": segments, "array_indices": indices}.items():
        fields[name] = with_fields(getattr(schema, f"{vector}VectorT")(), values=list(values))
        fields[f"{name}_type"] = getattr(schema.SparseIndexVector, f"{vector}Vector")
    return with_fields(schema.DimensionMetadataT(), **fields)


def sparse(model, dense, kind, levels, order=None, blocks=None, vector="Int32"):
    """A sparse constant. `levels` has a D or a C for each level, and `blocks` a size by axis."""
    blocks, order = blocks or {}, order or list(range(len(levels)))
    tree = dense
    for axis, size in blocks.items():
        split = tree.reshape(*tree.shape[:axis], -1, size, *tree.shape[axis + 1 :])
        tree = np.moveaxis(split, axis + 1, -1)
    nodes, metadata = [tree.transpose(order)], []
    for level in levels:
        kept = [
            [i for i, child in enumerate(node) if level == "D" or child.any()] for node in nodes
        ]
        if level == "D":
            metadata.append(with_fields(schema.DimensionMetadataT(), dense_size=len(nodes[0])))
        else:
            segments = np.cumsum([0, *map(len, kept)])
            metadata.append(compressed_level(segments, np.concatenate(kept).astype(int), vector))
        nodes = [node[i] for node, indices in zip(nodes, kept, strict=True) for i in indices]
    fields = {"traversal_order": order, "block_map": list(blocks), "dim_metadata": metadata}
    buffer = model.buffer(np.array(nodes, kind["dtype"]).tobytes())
    form = with_fields(schema.SparsityParametersT(), **fields)
    return model.tensor(dense.shape, buffer=buffer, sparsity=form, **kind)


def pruned(model, *shape):
    dense = model.random.integers(-99, 99, shape) * (model.random.random(shape) < 0.3)
    dense[:2] = 0
    return dense


def test_every_form_expands_to_the_dense_tensor(model, run, tmp_path):
    model.emit("RELU", [model.data(4)])
    cases = [
        ((6, 200), FLOAT, "DC", {"vector": "Uint16"}),
        ((3, 200), FLOAT, "CC", {"vector": "Uint8"}),
        ((6, 8), FLOAT, "DD", {"order": [1, 0]}),
        ((6, 8), FLOAT, "CD", {}),
        ((6, 8), plain(np.float16), "DCD", {"blocks": {1: 4}}),
        ((6, 8), quantised(np.int8, 1), "DCDD", {"blocks": {0: 2, 1: 4}}),
        ((6, 8), FLOAT, "CCDD", {"blocks": {0: 3, 1: 2}, "order": [1, 0, 3, 2]}),
        ((4, 3, 2, 8), FLOAT, "DCDCD", {"blocks": {3: 2}, "order": [2, 0, 1, 3, 4]}),
    ]
    tensors = []
    for shape, kind, levels, form in cases:
        tensors.append(pruned(model, *shape))
        stored = sparse(model, tensors[-1], kind, levels, **form)
        model.emit("CAST", [model.operator("DENSIFY", [stored], **kind)])
    cleat_run(run, tmp_path, model.serialise(), model.arrays)
    for index, dense in enumerate(tensors):
        actual = np.load(tmp_path / f"outputs/{index + 1}.npy")
        np.testing.assert_array_equal(actual, dense, str(cases[index]))


def test_sparse_weights_agree_with_litert(model, check):
    x = model.data(1, 4, 4, 8)
    for form in [{"levels": "DC"}, {"levels": "DCD", "blocks": {1: 4}}]:
        weights = sparse(model, pruned(model, 6, 8), FLOAT, **form)
        model.emit("FULLY_CONNECTED", [x, weights, model.weights(6)], "FullyConnected")
    half = plain(np.float16)
    stored = sparse(model, pruned(model, 6, 1, 1, 8), half, "DDDCD", blocks={0: 2})
    weights = model.operator("DEQUANTIZE", [model.operator("DENSIFY", [stored], **half)])
    model.conv([x, weights, model.weights(6)])
    check(model)


def test_sparse_weights_may_have_a_scale_for_each_channel(model, check_types):
    data, kind = quantised(np.int8, 0.05, -7), quantised(np.int8, np.linspace(0.001, 0.003, 6))
    stored = sparse(model, pruned(model, 6, 3, 3, 6), kind, "DDDC")
    bias = model.constant(np.zeros(6), **quantised(np.int32, np.ones(6)))
    weights = model.operator("DENSIFY", [stored], shape=[6, 3, 3, 6], **kind)
    model.conv([model.integers((2, 5, 4, 6), data), weights, bias], gives=data)
    check_types(model)


def levels(segments, indices, rows=2, block=2):
    dense = [with_fields(schema.DimensionMetadataT(), dense_size=size) for size in (rows, block)]
    return {"dim_metadata": [dense[0], compressed_level(segments, indices, "Int32"), dense[1]]}


FLAWS = [
    ({"traversal_order": [0, 1]}, "3 levels"),
    ({"block_map": []}, "3 levels"),
    ({"traversal_order": [0, 1, 1]}, "each axis once"),
    ({"traversal_order": [0, -1, 2]}, "each axis once"),
    ({"block_map": [2]}, "do not divide axis 2"),
    (levels([0, 1, 2], [0, 1], block=0), "blocks of 0"),
    (levels([0, 1, 2], [0, 1], block=3), "blocks of 3"),
    (levels([0, 1, 2], [0, 1], rows=3), "3 places, not 2"),
    (levels([], []), "segments"),
    (levels([0, 2], [0, 1]), "segments"),
    (levels([0, 3, 2], [0, 1]), "segments"),
    (levels([1, 1, 2], [0, 1]), "segments"),
    (levels([0, 1, 3], [0, 1]), "segments"),
    (levels([0, 1, 2], [0, 2]), "the index 2"),
    (levels([0, 1, 2], [-1, 1]), "the index -1"),
    (levels([0, 2, 3], [0, 1, 1]), "6 elements of float32, but its buffer has 16"),
    ({"dim_metadata": [with_fields(schema.DimensionMetadataT(), format=2)]}, "unknown format"),
    ({"dim_metadata": [with_fields(schema.DimensionMetadataT(), format=1)]}, "lacks segments"),
]


@pytest.mark.parametrize(("fields", "cause"), FLAWS, ids=[cause for _, cause in FLAWS])
def test_a_damaged_form_is_refused(model, info, fields, cause):
    stored = sparse(model, np.array([[1, 2, 0, 0], [0, 0, 3, 4]]), FLOAT, "DCD", blocks={1: 2})
    model.emit("DENSIFY", [stored])
    assert info(model.serialise())["unsupported"] == []
    with_fields(model.graph.tensors[stored].sparsity, **fields)
    assert cause in info(model.serialise(), BAD_FILE)["error"]
