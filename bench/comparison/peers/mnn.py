"""MNN's OpenCL back end, in float32."""

import tempfile
from importlib.metadata import version
from pathlib import Path

import MNN
import numpy as np

# The converter itself. The mnnconvert command around it reports each use to a server.
from _tools import mnnconvert

from ..cases import Arrays, Case
from ..turns import Loaded


def load(case: Case, _device: str) -> Loaded:
    with tempfile.TemporaryDirectory() as folder:
        converted = str(Path(folder) / "model.mnn")
        mnnconvert(["", "-f", "TFLITE", "--modelFile", str(case.model), "--MNNModel", converted])
        interpreter = MNN.Interpreter(converted)
    session = interpreter.createSession({"backend": "OPENCL", "precision": "high"})
    (images,), (expected,) = case.inputs, case.expected
    floats, layout = MNN.Halide_Type_Float, MNN.Tensor_DimensionType_Tensorflow
    source = MNN.Tensor(images.shape, floats, images, layout)
    logits = MNN.Tensor(expected.shape, floats, np.zeros_like(expected), layout)

    def run() -> Arrays:
        interpreter.getSessionInput(session).copyFrom(source)
        interpreter.runSession(session)
        interpreter.getSessionOutput(session).copyToHostTensor(logits)
        return [logits.getNumpyData()]

    return Loaded(version("MNN"), run)
