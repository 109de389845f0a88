"""The original Darknet, as Debian builds it. DARKNET_LIBRARY names another copy."""

import ctypes
import os

import numpy as np

from ..cases import Arrays, Case
from ..errors import Unavailable
from ..turns import Loaded
from . import channels_first


def load(case: Case, _: None) -> Loaded:
    path = os.environ.get("DARKNET_LIBRARY", "/usr/lib/darknet/libdarknet.so")
    try:
        library = ctypes.CDLL(path)
    except OSError as error:
        raise Unavailable(f"{error}: install the package darknet") from error
    library.load_network.restype = ctypes.c_void_p
    library.network_predict.restype = ctypes.POINTER(ctypes.c_float)
    files = (str(file).encode() for file in [case.model, case.weights])
    net = ctypes.c_void_p(library.load_network(*files, 0))
    library.set_batch_network(net, 1)
    image = channels_first(case.inputs[0])
    batch, height, width, channels = case.expected[0].shape

    def run() -> Arrays:
        result = library.network_predict(net, ctypes.c_void_p(image.ctypes.data))
        planes = np.ctypeslib.as_array(result, (batch, channels, height, width))
        return [planes.transpose(0, 2, 3, 1)]

    return Loaded(path, run, warm_up_runs=1)
