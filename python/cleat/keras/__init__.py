"""Trains and runs Keras 3 models on an OpenCL device, whatever Keras's own backend.

history = cleat.keras.fit(model, x, y, epochs=5, batch_size=64, validation_split=0.1)
"""

from keras import __version__ as _keras_version

if tuple(map(int, _keras_version.split(".")[:2])) < (3, 8):
    raise ImportError(
        f"cleat.keras needs Keras 3.8 or later, not {_keras_version}: pip install --upgrade keras"
    )

from .inference import evaluate, predict
from .session import release
from .training import fit

__all__ = ["evaluate", "fit", "predict", "release"]
