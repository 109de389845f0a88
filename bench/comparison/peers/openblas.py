"""The SGEMM of the OpenBLAS behind NumPy, on every core."""

from typing import Any

import numpy as np

from ..cases import Case
from ..errors import Unavailable
from ..turns import Loaded


def load(case: Case, _setting: None) -> Loaded:
    show_config: Any = np.show_config  # Its stub lacks the mode.
    blas = show_config("dicts")["Build Dependencies"]["blas"]
    if "openblas" not in blas["name"]:
        raise Unavailable(f"this NumPy is built on {blas['name']}: install PyPI's")
    a, b = case.inputs
    product = np.full_like(a, np.nan)
    return Loaded(blas["version"], lambda: [np.matmul(a, b, out=product)])
