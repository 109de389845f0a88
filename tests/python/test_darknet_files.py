"""Darknet files as people save them, and those that cannot work."""

import re
import struct

import numpy as np
import pytest
from cli_support import MODEL, ask, parse, refusal
from comparison.darknet_reference import Network

CFG = """[net]
height=4
width=6
channels=3
learning_rate=1e-3

[convolutional]
batch_normalize=1
filters=8
size=3
pad=1
activation=leaky

[convolutional]
filters=24
activation=linear

[yolo]
mask=0,1,2,3
anchors=10,14,23.5,27,37,58,81,82
classes=1
num=4
jitter=.3
"""
NETWORK = Network(CFG)
WEIGHTS = NETWORK.weights()


@pytest.fixture
def files(tmp_path):
    """The arguments that run a cfg and weights."""

    def save(text=CFG, weights=WEIGHTS):
        cfg = tmp_path / "net.cfg"
        cfg.write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "net.weights").write_bytes(weights)
        np.save(tmp_path / "image.npy", NETWORK.image)
        return [
            "run",
            cfg,
            "--weights",
            tmp_path / "net.weights",
            "--input",
            tmp_path / "image.npy",
        ]

    return save


@pytest.fixture
def check(run, files, tmp_path):
    """Runs a cfg and weights that must give the plain ones' result, and returns the notes."""

    def same(*contents):
        result = run("cleat", *files(*contents), "--output", tmp_path, "--json")
        assert len(parse(result)["outputs"]) == 1
        np.testing.assert_allclose(np.load(tmp_path / "0.npy"), NETWORK.outputs[0], atol=2e-5)
        return result.stderr

    return same


SPELLINGS = {
    "CRLF": CFG.replace("\n", "\r\n"),
    "CR": CFG.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CFG,
    "UTF-16": CFG.replace("\n", "\r\n").encode("utf-16"),
    "comments": "# é\n;size=9\n" + CFG.replace("size=3", "size=3 # was 5").replace("]", "] ; x"),
    "blanks": CFG.replace("=", " \t= ").replace(",", " ,\t").replace("\n", " \n\t"),
    "no-break spaces": CFG.replace("=", "\xa0=\xa0"),
    "tight": CFG.replace("\n\n", "\n").rstrip(),
    "short names": CFG.replace("[convolutional]", "[conv]").replace("[net]", "[network]"),
    "a final comma": CFG.replace("81,82", "81,82,"),
    "a key twice": CFG.replace("size=3", "size=3\nsize=5"),
    "harmless values": CFG.replace("size=3", "size=3\nxnor=0\nantialiasing=0.0\nstopbackward=1"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_cfg_reads_the_same_however_it_is_saved(check, name):
    assert "ignored" not in check(SPELLINGS[name])


def test_a_misspelt_key_is_pointed_out(check):
    assert re.search(r'line 11.*"strides"', check(CFG.replace("size=3", "size=3\nstrides=2")))


@pytest.mark.parametrize(
    ("version", "seen"), [((0, 1, 0), "i"), ((0, 2, 5), "q"), ((1, 0, 0), "q")]
)
def test_both_kinds_of_header_give_the_same(check, version, seen):
    check(CFG, NETWORK.weights(version, seen))


def test_weights_without_a_version_have_connected_layers_transposed(run, files, tmp_path):
    text = CFG[: CFG.index("[convolutional]\nfilters=24")] + "[connected]\noutput=5\n"
    network = Network(text)
    network.floats[-1] = network.floats[-1].T
    weights = struct.pack("<3fi", 1e-5, 0.9, 5e-4, 0) + network.weights()[20:]
    parse(run("cleat", *files(text, weights), "--output", tmp_path, "--json"))
    np.testing.assert_allclose(np.load(tmp_path / "0.npy"), network.outputs[0], atol=2e-5)


def with_float(index, value):
    return WEIGHTS[: 20 + 4 * index] + struct.pack("<f", value) + WEIGHTS[24 + 4 * index :]


SIZE = len(WEIGHTS)
FIRST, SECOND = r"layer 0, \[convolutional\] on line 7", r"layer 1, \[convolutional\] on line 14"
BAD_WEIGHTS = {
    "empty": (b"", f"has 0 bytes.* {SIZE}.*{FIRST}"),
    "cut early": (WEIGHTS[: SIZE // 2], f"has {SIZE // 2} bytes.* {SIZE}.*{FIRST} takes 992"),
    "cut late": (WEIGHTS[:-1], f"has {SIZE - 1} bytes.* {SIZE}.*{SECOND} takes 864, and 863"),
    "of a larger network": (WEIGHTS + bytes(400), f"has {SIZE + 400} bytes.* {SIZE}.*{SECOND}"),
    "old version, long header": (NETWORK.weights((0, 0, 0)), f"has {SIZE} .* {SIZE - 4}.*header"),
    "a web page": (b"<!DOCTYPE html><html>", "does not start with the version"),
    "NaN": (with_float(300, np.nan), f"{SECOND} has a NaN"),
    "negative variance": (with_float(24, -1), f"{FIRST} has .* negative variance"),
}


@pytest.mark.parametrize("name", BAD_WEIGHTS)
def test_weights_that_do_not_fit_are_refused(run, files, name):
    weights, expected = BAD_WEIGHTS[name]
    assert re.search(f"net.weights: .*{expected}", refusal(run, *files(CFG, weights)))


BAD_CFGS = {
    "a web page": ("\n<!DOCTYPE html>\n<html>", "line 2 .*web page"),
    "empty": ("", "line 1 .*empty"),
    "no net": (CFG[CFG.index("[conv") :], r"line 1: .*\[net\]"),
    "no width": (CFG.replace("width=6\n", ""), "line 1: .*width"),
    "stray text": (CFG.replace("size=3", "size 3"), 'line 10: "size 3"'),
    "open section": (CFG.replace("[yolo]", "[yolo"), "line 18: "),
    "no number": (CFG.replace("size=3", "size=3x3"), 'line 10: size is "3x3"'),
    "decimal comma": (CFG + "scale_x_y=1,05", 'line 24: scale_x_y is "1,05"'),
    "no filters": (CFG.replace("filters=8", "filters=0"), "line 9: filters"),
    "groups": (CFG.replace("size=3", "size=3\ngroups=2"), f"{FIRST}: groups is 2"),
    "huge": (CFG.replace("size=3", "size=99999"), FIRST),
    "later layer": (CFG + "[route]\nlayers=3", r"layer 3, \[route\] on line 24: layers has 3"),
    "few anchors": (CFG.replace(",81,82", ""), "line 18: .*anchor 3"),
    "filters for the classes": (
        CFG.replace("=24", "=255").replace("classes=1", "classes=5").replace("0,1,2,3", "0,1,2"),
        "line 18: .*255 channels.*filters=30",
    ),
}


@pytest.mark.parametrize("name", BAD_CFGS)
def test_a_bad_cfg_is_refused_by_line(run, files, name):
    text, expected = BAD_CFGS[name]
    assert re.search(f"net.cfg: .*{expected}", refusal(run, *files(text)))


def test_swapped_and_missing_files_are_explained(run, files):
    command, cfg, flag, weights, *rest = files()
    assert re.search("net.weights: line 1 .*swap", refusal(run, command, weights, flag, cfg, *rest))
    assert "--weights" in refusal(run, command, cfg, *rest)
    assert "absent" in refusal(run, command, cfg, flag, "absent", *rest)
    assert "its own weights" in refusal(run, command, MODEL, flag, weights, *rest)


def test_all_that_is_unsupported_is_listed_by_name_and_line(run, files):
    text = CFG.replace("size=3", "size=3\nxnor=1").replace("=linear", "=stair") + "[crnn]\nsize=3"
    assert ask(run, *files(text), status=4)["unsupported"] == [
        "[crnn], on line 25",
        "activation=stair in [convolutional], on line 17",
        "xnor=1 in [convolutional], on line 11",
    ]


def test_info_needs_no_weights(run, files):
    _, cfg, flag, weights, *_ = files()
    answer = ask(run, "info", cfg)
    assert answer["inputs"][0]["shape"] == [1, 4, 6, 3]
    assert [output["shape"] for output in answer["outputs"]] == [[1, 4, 6, 24]]
    assert answer["operators"] == {"convolutional": 2, "yolo": 1}
    assert answer["device_bytes"] == ask(run, "info", cfg, flag, weights)["device_bytes"] > 0


def test_large_weights_spread_over_buffers_of_256_mib(run, files):
    text = "[net]\nheight=1\nwidth=1\nchannels=4096\n" + "[connected]\noutput=4096\n" * 6
    answer = ask(run, "info", files(text)[1])
    assert answer["largest_buffer_bytes"] <= 256 << 20 < answer["device_bytes"]
