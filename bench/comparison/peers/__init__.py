"""One module for each peer, whose load(case, setting) makes it ready to run.

Each is imported only in the process that times it. A model's run starts and ends with arrays on the
host, as Cleat's does, but in the layout that the peer likes: converting is outside the time.
"""

import numpy as np

from ..layers import Array


def channels_first(array: Array) -> Array:
    return np.ascontiguousarray(array.transpose(0, 3, 1, 2))
