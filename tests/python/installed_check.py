"""Uses an installed package as its owner would. It needs only NumPy, and any Python from 3.9.

python installed_check.py DEMO_MODEL [--keras]
"""

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

import cleat
import numpy as np


def check_contents():
    package = Path(cleat.__file__).resolve().parent
    assert (package / "py.typed").is_file()
    assert Path(cleat.delegate_path()).parent == package / "native"
    assert ctypes.CDLL(cleat.delegate_path()).tflite_plugin_create_delegate
    version = subprocess.check_output([sys.executable, "-m", "cleat", "--version"], text=True)
    assert version.split() == ["cleat", cleat.__version__]


def run_a_model(path):
    y, x = np.mgrid[-24:24, -24:24]
    cross = (np.maximum(abs(x), abs(y)) < 16) & (np.minimum(abs(x), abs(y)) < 5)
    ring = abs(np.hypot(x, y) - 13) < 3.5
    pictures = np.where([cross, ring], 0.5, -0.5)[..., None].repeat(3, axis=3)
    (scores,) = cleat.Model(path)(pictures)
    assert min(scores[0, 3], scores[1, 4]) > 0.9, f"not a cross and a ring: {scores}"


def bars():
    """Noisy pictures of a bar that lies (class 0) or stands (class 1)."""
    random = np.random.default_rng(0)
    labels = np.arange(32) % 2
    pictures = random.normal(0, 0.1, (32, 8, 8, 1))
    for picture, label in zip(pictures, labels):  # noqa: B905 (Python 3.9)
        (picture.swapaxes(0, 1) if label else picture)[random.integers(8)] += 1
    return pictures, labels


def train_a_model():
    pictures, labels = bars()
    random, graph = np.random.default_rng(1), cleat.Graph()
    x, y = graph.input(pictures.shape), graph.input(labels.shape, "int32")
    filters = graph.weight(random.normal(0, 0.3, (3, 3, 1, 8)), "filters")
    features = graph.reduce("max", graph.conv2d(x, filters, activation="relu"), (1, 2))
    logits = features @ graph.weight(random.normal(0, 0.3, (8, 2)), "dense")
    trainer = cleat.Trainer("adam", learning_rate=0.05)
    step = trainer.compile(graph, graph.loss("sparse_cross_entropy", logits, y, from_logits=True))
    losses = [step(pictures, labels).loss for _ in range(40)]
    assert losses[0] > 0.5 and losses[-1] < 0.05, losses

    with tempfile.TemporaryDirectory() as folder:
        path, trained = Path(folder) / "étape 模型.safetensors", trainer.read("dense")
        trainer.save(path, "first")
        trainer.save(path, "second")
        step(pictures, labels)
        assert path.is_file() and trainer.load(path) == "second"
        assert np.array_equal(trainer.read("dense"), trained)


def train_a_keras_model():
    import keras

    keras.utils.set_random_seed(0)
    layers = [keras.layers.Conv2D(8, 3, activation="relu"), keras.layers.GlobalMaxPooling2D()]
    model = keras.Sequential([keras.Input((8, 8, 1)), *layers, keras.layers.Dense(2, "softmax")])
    model.compile(keras.optimizers.Adam(0.05), "sparse_categorical_crossentropy")
    pictures, labels = bars()
    cleat.keras.fit(model, pictures, labels, epochs=40, verbose=0)
    assert np.array_equal(np.argmax(model(pictures), axis=1), labels)


if __name__ == "__main__":
    check_contents()
    run_a_model(sys.argv[1])
    train_a_model()
    if "--keras" in sys.argv:
        train_a_keras_model()
    print(f"cleat {cleat.__version__} ran a model and trained one")
