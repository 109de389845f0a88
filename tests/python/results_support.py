"""What the tests of detections, drawings, folders and frames share."""

import struct

import numpy as np
from PIL import Image


def save_picture(path, width, height, seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    Image.fromarray(pixels).save(path, "PNG")
    return pixels


def pixels_of(path):
    return np.asarray(Image.open(path)).astype(int)


def darknet_model(folder, shape, layers, floats=()):
    """The arguments that name a cfg for an input of [height, width, channels], and its weights."""
    net = "[net] height={} width={} channels={} ".format(*shape)
    (folder / "net.cfg").write_text((net + layers).replace(" ", "\n"))
    weights = struct.pack("<3iq", 0, 2, 0, 0) + np.asarray(floats, "<f4").tobytes()
    (folder / "net.weights").write_bytes(weights)
    return [folder / "net.cfg", "--weights", folder / "net.weights"]


def one_box_detector(folder):
    """Whatever the picture, class 1 has a score of 0.5 in the middle half of a 64 x 64 input."""
    layers = (
        "[avgpool] [convolutional] filters=7 activation=linear "
        "[yolo] classes=2 anchors=32,32 new_coords=1"
    )
    return darknet_model(folder, (64, 64, 3), layers, [0.5] * 4 + [1, 0, 0.5] + [0] * 21)


def yolo_fastest(shared):
    cfg = shared / "darknet" / "yolo-fastest-1.1.cfg"
    labels = shared / "labels" / "coco80.txt"
    return [cfg, "--weights", cfg.with_suffix(".weights"), "--labels", labels]


def assert_detections(found, expected, pixels=0.01, score=1e-5):
    """`expected` holds a class, a score and a box for each, best first."""
    assert expected, "the case has nothing to find"
    assert [entry["class"] for entry in found] == [entry[0] for entry in expected]
    for key, column, tolerance in [("score", 1, score), ("box", 2, pixels)]:
        wanted = [entry[column] for entry in expected]
        np.testing.assert_allclose([entry[key] for entry in found], wanted, rtol=0, atol=tolerance)
