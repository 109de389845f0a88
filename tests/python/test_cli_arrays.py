"""`cleat run` with .npy files."""

import io

import numpy as np
import pytest
from cli_support import (
    as_the_model_sees,
    echo_model,
    parse,
    refused_input,
    save_array,
    save_model,
)
from tflite_writer import Writer, options

SHAPE = (1, 2, 3, 5)
VALUES = np.random.default_rng(1).standard_normal(SHAPE).astype(np.float32)


def stored(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_shape(text):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {text}}}\n".encode()
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + VALUES.tobytes()


FORMS = {
    **{f"version {major}": stored(VALUES, (major, 0)) for major in [1, 2, 3]},
    **{dtype: stored(VALUES.astype(dtype)) for dtype in [">f4", "<f8", ">f8"]},
    "fortran": stored(np.asfortranarray(VALUES)),
    "no batch": stored(VALUES[0]),
    "all at once": stored(np.asfortranarray(VALUES[0], ">f8")),
    "python 2": with_shape("(1L, 2L, 3L, 5L)"),
}
FAULTS = {
    "empty": (b"", "is empty"),
    "text": (b"1,2,3\n", "not a .npy, PNG, JPEG or BMP"),
    "archive": (b"PK\3\4", ".npz"),
    "cut in the length": (stored(VALUES)[:9], "cut short"),
    "cut in the header": (stored(VALUES)[:40], "cut short"),
    "cut in the data": (stored(VALUES)[:-1], "cut short"),
    "version": (stored(VALUES).replace(b"NUMPY\1", b"NUMPY\4"), "version 4"),
    "no type": (stored(VALUES).replace(b"descr", b"xxxxx"), "damaged"),
    "negative": (with_shape("(-1, 5)"), "damaged"),
    "unclosed": (with_shape("(1, 5"), "damaged"),
    "claims gigabytes": (with_shape("(1000000000,)"), "cut short"),
    "overflows": (with_shape(f"({2**32 + 1}, {2**64})"), "too large"),
    "seven axes": (stored(VALUES[None, None, None]), "at most 6 axes"),
    "no elements": (stored(VALUES[:0]), "empty array"),
    "bytes": (stored(np.ones(SHAPE, np.uint8)), "holds uint8 values, but the model takes float32"),
    "objects": (stored(VALUES.astype(object)), "the model takes float32"),
    "records": (stored(np.zeros(3, [("shape", "f4")])), "structured"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_an_array_gives_the_same_values(run, tmp_path, form):
    (tmp_path / "input").write_bytes(FORMS[form])
    seen = as_the_model_sees(run, tmp_path, SHAPE, tmp_path / "input")
    np.testing.assert_array_equal(seen, VALUES, strict=True)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_array_exits_2_with_the_cause(run, tmp_path, fault):
    content, expected = FAULTS[fault]
    (tmp_path / "input.npy").write_bytes(content)
    assert expected in refused_input(run, tmp_path, SHAPE, tmp_path / "input.npy")


def test_inputs_and_outputs_keep_their_order_and_rank(run, tmp_path):
    arrays = [VALUES, np.float32(4), np.arange(7, dtype=np.float32)]
    flags = [f"--input={save_array(tmp_path, a, f'in{i}.npy')}" for i, a in enumerate(arrays)]
    model = echo_model(tmp_path, *[array.shape for array in arrays])
    run("cleat", "run", model, *flags, "--output", tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["0.npy", "1.npy", "2.npy"]
    for index, array in enumerate(arrays):
        np.testing.assert_array_equal(np.load(tmp_path / f"out/{index}.npy"), array, strict=True)


def test_another_shape_resizes_the_model_and_says_so(run, tmp_path):
    model, array = echo_model(tmp_path, [1, 7, 7, 5]), save_array(tmp_path, VALUES)
    result = run("cleat", "run", model, "--input", array, "--output", tmp_path, "--json")
    assert "the model is resized" in result.stderr
    assert parse(result)["outputs"][0]["shape"] == list(SHAPE)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), VALUES, strict=True)


def test_a_shape_that_the_model_cannot_take_is_shown_beside_its_own(run, tmp_path):
    writer = Writer()
    operands = [writer.input([1, 4]), writer.constant([1, 2, 3, 4])]
    writer.output(writer.operator("ADD", operands, options("Add"), shape=[1, 4]))
    model, array = save_model(tmp_path, writer), save_array(tmp_path, VALUES)
    message = run("cleat", "run", model, "--input", array, status=2).stderr
    assert "[1, 2, 3, 5]" in message
    assert "[1, 4]" in message


def test_what_does_not_apply_to_an_array_is_noted(run, tmp_path):
    (tmp_path / "two.npy").write_bytes(stored(VALUES) * 2)
    model = echo_model(tmp_path, SHAPE)
    notes = run("cleat", "run", model, "--input", tmp_path / "two.npy", "--range=0,1").stderr
    assert "the rest is not used" in notes
    assert "an array is taken as it is" in notes
