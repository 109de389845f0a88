"""OpenCV's importer of Darknet models, on its own CPU code."""

import cv2

from ..cases import Arrays, Case
from ..turns import Loaded
from . import channels_first


def load(case: Case, threads: int) -> Loaded:
    cv2.setNumThreads(threads)
    net = cv2.dnn.readNetFromDarknet(str(case.model), str(case.weights))
    image, names = channels_first(case.inputs[0]), net.getLayerNames()
    # The layer before each head has its channels last.
    raw = [names[i - 1] for i, name in enumerate(names) if net.getLayer(name).type == "Region"]

    def run() -> Arrays:
        net.setInput(image)
        return list(net.forward(raw)) if raw else [net.forward().reshape(case.expected[0].shape)]

    return Loaded(cv2.__version__, run)
