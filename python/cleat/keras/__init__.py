"""Trains and runs Keras 3 models on an OpenCL device, whatever Keras's own backend.

history = cleat.keras.fit(model, x, y, epochs=5, batch_size=64, validation_split=0.1)
"""

from .inference import evaluate, predict
from .session import release
from .training import fit

__all__ = ["evaluate", "fit", "predict", "release"]
