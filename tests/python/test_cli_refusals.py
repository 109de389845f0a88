"""Huge, endless and lying files are refused for their own fault, in 1 GB of memory."""

import os
import struct
import zlib

import pytest
from cli_support import LABELS, MODEL, PICTURE, echo_model, refusal, save_model
from test_cli_arrays import with_shape
from test_cli_pictures import RGB, encoded, png
from test_darknet_files import CFG, WEIGHTS
from tflite_support import UNSUPPORTED
from tflite_writer import options

CAPPED = ("prlimit", f"--as={10**9}")
HUGE = 3 << 30


def sparse(path, start, size=HUGE):
    """A file that goes on with zeros, which take no room on the disk."""
    path.write_bytes(start)
    os.truncate(path, max(size, len(start)))
    return path


def command_with(folder, role, file):
    if role == "model":
        return ["info", file]
    if role == "--weights":
        return ["info", sparse(folder / "net.cfg", CFG.encode(), 0), role, file]
    files = {"--input": PICTURE, "--labels": LABELS, role: file}
    return ["run", MODEL, *[part for pair in files.items() for part in pair]]


def deflated_zeros(mebibytes):
    packer = zlib.compressobj()
    first, later = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "ab")
    return first + later * (mebibytes - 1) + packer.flush()


def claiming(kind, side):
    """A small picture whose header gives another size."""
    content = bytearray(encoded(RGB, kind))
    if kind == "BMP":
        struct.pack_into("<ii", content, 18, side, side)
    else:
        struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, side, side)
    return bytes(content)


def with_scans(count):
    content = encoded(RGB, "JPEG", progressive=True)
    return content[:-2] + content[content.rindex(b"\xff\xda") : -2] * count + content[-2:]


FILES = {
    "zeros for a model": ("model", b"", HUGE, "not a TFLite model"),
    "a video for a model": ("model", b"\0\0\0\x18ftypmp42", 5 << 30, "not a TFLite model"),
    "a vast model": ("model", MODEL.read_bytes(), HUGE, "at most 2147483647"),
    "a vast cfg": ("model", CFG.encode(), HUGE, f"has {HUGE} bytes"),
    "vast weights": ("--weights", WEIGHTS, HUGE, f"has {HUGE} bytes"),
    "vast labels": ("--labels", b"cat\n", HUGE, "the limit is 16.0 MiB"),
    "millions of labels": ("--labels", b"a\n" * (1 << 21), 0, "at most 1048576"),
    "zeros for an input": ("--input", b"", HUGE, "is not a .npy"),
    "a cut array": ("--input", with_shape(f"({10**9},)"), HUGE, f"it has {HUGE} bytes"),
    "a vast array": ("--input", with_shape(f"({2 * 10**9},)"), 9 << 30, "4.0 GiB"),
    "a vast picture file": ("--input", PICTURE.read_bytes(), HUGE, "the limit is 256.0 MiB"),
    "a vast PNG": ("--input", png(12000, 12000, b""), 0, "128 megapixels"),
    "a vast JPEG": ("--input", claiming("JPEG", 20000), 0, "128 megapixels"),
    "a PNG that claims pixels": ("--input", png(11000, 11000, zlib.compress(b"")), 0, "cut short"),
    "a JPEG that claims pixels": ("--input", claiming("JPEG", 11000), 0, "cut short"),
    "a BMP that claims pixels": ("--input", claiming("BMP", 11000), 20 << 20, "cut short"),
    "a PNG that swells": ("--input", png(8, 8, deflated_zeros(256)), 0, "far more data"),
    "a JPEG of many scans": ("--input", with_scans(200), 0, "too many scans"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_beyond_a_limit_is_refused(run, tmp_path, name):
    role, start, size, expected = FILES[name]
    file = sparse(tmp_path / "bad", start, size)
    message = refusal(run, *command_with(tmp_path, role, file), prefix=CAPPED)
    file.unlink()
    assert str(file) in message
    assert expected in message


@pytest.mark.parametrize("role", ["model", "--weights", "--input", "--labels"])
def test_an_endless_file_is_refused(run, tmp_path, role):
    assert "/dev/zero" in refusal(run, *command_with(tmp_path, role, "/dev/zero"), prefix=CAPPED)


def test_a_model_that_memory_cannot_hold_is_named(run, tmp_path):
    file = sparse(tmp_path / "large.tflite", MODEL.read_bytes(), 1 << 30)
    message = refusal(run, "info", file, prefix=CAPPED, status=1)
    file.unlink()
    assert f"out of memory for the {1 << 30} bytes of {file}" in message


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ([1] * 7, "rank above 6"),
        ([1, 100000, 100000, 3], "2^31 elements"),
        ([1, 20000, 20000, 3], "more than 4 GiB"),
    ],
)
def test_a_tensor_beyond_a_limit_is_refused(run, tmp_path, shape, expected):
    command = ["run", echo_model(tmp_path, shape), "--input", PICTURE]
    assert expected in refusal(run, *command, prefix=CAPPED, status=UNSUPPORTED)


def test_a_result_beyond_the_limit_is_refused_although_it_is_not_declared(run, tmp_path, model):
    operands = [model.input([40000, 1]), model.input([1, 40000])]
    model.output(model.operator("ADD", operands, options("Add")))
    assert "at most 4 GiB" in refusal(run, "info", save_model(tmp_path, model), prefix=CAPPED)


def test_a_cfg_with_too_large_a_tensor_is_refused(run, tmp_path):
    text = CFG.replace("height=4", "height=20000").replace("width=6", "width=20000")
    cfg = sparse(tmp_path / "net.cfg", text.encode(), 0)
    assert "at most 4 GiB" in refusal(run, "info", cfg, prefix=CAPPED)


def test_too_many_operators_are_refused(run, tmp_path, model):
    model.emit("RELU", [model.input([1])])
    model.graph.operators *= 32769
    message = refusal(run, "info", save_model(tmp_path, model), prefix=CAPPED)
    assert "32769 operators and 2 tensors, and the limits are 32768 and 131072" in message
