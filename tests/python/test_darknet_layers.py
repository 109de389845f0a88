"""Darknet's layers against NumPy, and real networks against OpenCV's importer too."""

import re
import shutil

import numpy as np
import pytest
from cli_support import ask, refusal
from comparison.cases import Case
from comparison.darknet_reference import ACTIVATIONS, Network
from comparison.peers import opencv_darknet


def cfg(*sections, size=(10, 12, 3)):
    """Each section is its name and then its keys, between spaces."""
    net = "net height={} width={} channels={}".format(*size)
    return "\n".join("[{}]\n{}\n".format(*f"{s} ".split(" ", 1)) for s in [net, *sections]).replace(
        " ", "\n"
    )


def conv(filters, keys=""):
    return f"convolutional filters={filters} {keys} pad=1 batch_normalize=1 activation=leaky"


def head(keys="mask=0"):
    return f"yolo {keys} num=2 anchors=10,14,23,27 classes=3"


def run_network(run, folder, text, network, image=None, prefix=()):
    (folder / "net.cfg").write_text(text)
    (folder / "net.weights").write_bytes(network.weights())
    np.save(folder / "image.npy", network.image if image is None else image)
    files = [
        folder / "net.cfg",
        "--weights",
        folder / "net.weights",
        "--input",
        folder / "image.npy",
    ]
    answer = ask(run, "run", *files, "--output", folder, prefix=prefix)
    return [np.load(folder / f"{i}.npy") for i in range(len(answer["outputs"]))]


def assert_close(outputs, expected, share):
    assert [output.shape for output in outputs] == [wanted.shape for wanted in expected]
    for output, wanted in zip(outputs, expected, strict=True):
        allowed = share * np.abs(wanted).max()
        assert np.ptp(wanted) > 20 * allowed
        assert np.abs(output - wanted).max() <= allowed


@pytest.fixture
def simulate(run, tmp_path):
    """Runs under Oclgrind, which compiles in a fraction of PoCL's time and checks every access."""
    if not shutil.which("oclgrind"):
        pytest.skip("it needs oclgrind")
    log = tmp_path / "oclgrind.log"

    def simulated(text, network, image=None):
        outputs = run_network(run, tmp_path, text, network, image, ["oclgrind", "--log", str(log)])
        assert log.read_text() == ""
        return outputs

    return simulated


NETWORKS = {
    "convolutions": [
        conv(8, "size=3 stride=2"),
        conv(8, "size=3 groups=8"),
        conv(4, "size=3 dilation=2 groups=2"),
        conv(4, "size=1 dilation=2 stride_x=2"),
        "convolutional filters=4 size=2 padding=1",
    ],
    "pools": [
        "maxpool size=2 stride=1",
        "maxpool size=3 stride=2",
        "maxpool size=5",
        "maxpool size=2 stride_x=2 padding=0",
        "upsample stride=3 scale=0.5",
    ],
    "two heads": [
        conv(8, "size=3"),
        "route layers=-1 groups=2 group_id=1",
        "maxpool stride=2",
        conv(8, "activation=linear"),
        head(),
        "route layers=-3",
        "upsample",
        "route layers=-1,0 groups=2",
        conv(16),
        head("mask=1,0"),
    ],
    "shortcuts": [
        conv(4),
        conv(4),
        "shortcut from=-2",
        conv(8, "stride=2"),
        "shortcut from=-2 activation=leaky",
        conv(4),
        "shortcut from=-2,-3",
    ],
    "attention": [
        conv(4),
        "avgpool",
        conv(4, "activation=logistic"),
        "scale_channels from=0",
        conv(1),
        "scale_channels from=-2 scale_wh=1",
        "sam from=0",
    ],
    "passthrough": [
        conv(8),
        "reorg stride=2",
        conv(12),
        "region num=2 anchors=1,1,2.5,2 classes=1 softmax=1",
    ],
    "classifier": [
        "crop crop_height=5 crop_width=8",
        "connected output=12 batch_normalize=1 activation=relu",
        "dropout probability=.5",
        "connected output=6 activation=linear",
        "softmax temperature=2",
        "cost type=sse",
    ],
    "softmax of an image": [conv(4), "softmax groups=2"],
    "activations": [
        "convolutional filters=4 activation=linear",
        *(
            section
            for name in ACTIVATIONS
            for section in ["route layers=0", f"activation activation={name}"]
        ),
        "route layers=" + ",".join(str(2 + 2 * i) for i in range(len(ACTIVATIONS))),
    ],
}


@pytest.mark.parametrize("name", NETWORKS)
def test_layers_match_numpy(simulate, name):
    text = cfg(*NETWORKS[name])
    network = Network(text)
    assert_close(simulate(text, network), network.outputs, 2e-5)


def test_an_input_of_another_size_resizes_the_network(simulate):
    network = Network(cfg(*NETWORKS["two heads"], size=(6, 4, 3)))
    batch = np.concatenate([np.zeros_like(network.image), network.image])
    outputs = simulate(cfg(*NETWORKS["two heads"]), network, batch)
    assert_close([output[1:] for output in outputs], network.outputs, 2e-5)


def test_a_connected_layer_refuses_another_size(run, tmp_path):
    text = cfg("connected output=3")
    (tmp_path / "net.cfg").write_text(text)
    (tmp_path / "net.weights").write_bytes(Network(text).weights())
    np.save(tmp_path / "image.npy", np.zeros((1, 8, 8, 3), np.float32))
    files = [tmp_path / "net.cfg", "--weights", tmp_path / "net.weights"]
    message = refusal(run, "run", *files, "--input", tmp_path / "image.npy")
    assert re.search(r"layer 0, \[connected\] on line \d+.* 120 .* 64 ", message)


def opencv_outputs(folder, network):
    files = {"model": folder / "net.cfg", "weights": folder / "net.weights"}
    return opencv_darknet.load(Case("", [network.image], network.outputs, **files), 1).run()


@pytest.mark.parametrize("name", ["darknet", "tiny", "yolov3-tiny", "yolov4-tiny"])
def test_real_networks_match_opencv(run, shared, tmp_path, name):
    text = (shared / "darknet" / f"{name}.cfg").read_text()
    # A classifier's logits say more than its softmax.
    text = re.sub(r"(?m)^(width|height)=.*", r"\1=128", text).split("[softmax]")[0]
    network = Network(text)
    outputs = run_network(run, tmp_path, text, network)
    assert_close(outputs, network.outputs, 1e-4)
    assert_close(outputs, opencv_outputs(tmp_path, network), 1e-3)
