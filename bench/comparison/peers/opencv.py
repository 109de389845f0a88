"""OpenCV's dnn module, with its OpenCL target in float32."""

import os

import numpy as np

from .. import onnx_file
from ..cases import Arrays, Case
from ..turns import Loaded
from . import channels_first


def load(case: Case, device: str) -> Loaded:
    # Left alone, it takes Intel's GPUs only.
    os.environ["OPENCV_OPENCL_DEVICE"] = f":GPU|CPU:{device}"
    os.environ["OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES"] = "1"
    import cv2

    # Its reader of .tflite files gets these networks wrong, on any target.
    images = channels_first(case.inputs[0])
    model = onnx_file.serialise(case.layers or [], images.shape)
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
    net.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)

    def run() -> Arrays:
        net.setInput(images)
        return [net.forward()]

    return Loaded(cv2.__version__, run, warm_up_runs=2)
