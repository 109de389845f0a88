"""How fit, evaluate and predict behave: arguments, data, callbacks, failures and resuming."""

import gc
import os
import signal
import subprocess
import sys
import weakref

import cleat.keras
import keras
import numpy as np
import pytest
from keras import callbacks, layers
from keras_support import (
    assert_close,
    assert_same_logs,
    assert_same_state,
    draw,
    seeded_classifier,
    small_classifier,
    small_data,
    state_bytes,
    twins,
)

X, Y = small_data()
IN_ORDER = {"shuffle": False, "verbose": 0}


def classifiers(**options):
    defaults = {"optimizer": "adam", "loss": "sparse_categorical_crossentropy"}
    return twins(small_classifier, **defaults | options)


def compare_fits(ours, theirs, arguments):
    """`arguments(model)` gives those of one fit."""
    found = cleat.keras.fit(ours, **IN_ORDER | arguments(ours))
    expected = theirs.fit(**IN_ORDER | arguments(theirs))
    assert found is ours.history
    assert (found.epoch, found.params) == (expected.epoch, expected.params)
    assert_same_logs(found.history, expected.history)
    assert_same_state(ours, theirs)


def spread(y_true, y_pred):
    """A metric that depends on how the samples are batched."""
    return keras.ops.std(y_pred)


@pytest.mark.parametrize("metrics", [["accuracy"], ["accuracy", spread]])
def test_fit_matches_keras_with_validation_weights_and_a_short_batch(metrics):
    ours, theirs = classifiers(metrics=metrics, weighted_metrics=["accuracy"])
    options = {"x": X.astype(np.float64), "y": Y, "batch_size": 12, "validation_split": 0.2}
    options |= {"class_weight": {0: 3.0, 2: 0.5}, "validation_freq": 2, "epochs": 3}
    compare_fits(ours, theirs, lambda _: options | {"initial_epoch": 1})
    options = {"sample_weight": abs(draw(40)), "batch_size": 12, "verbose": 0}
    found = cleat.keras.evaluate(ours, X, Y, **options)
    np.testing.assert_allclose(found, theirs.evaluate(X, Y, **options), rtol=1e-3)


def test_a_loss_that_serves_as_a_metric_counts_each_batch_once():
    ours, theirs = classifiers(metrics=[keras.losses.SparseCategoricalCrossentropy()])
    compare_fits(ours, theirs, lambda _: {"x": X[:32], "y": Y[:32], "batch_size": 12})


def test_keras_and_a_saved_model_go_on_from_where_cleat_stopped(tmp_path):
    ours, theirs = classifiers()
    theirs.fit(X, Y, batch_size=8, epochs=3, **IN_ORDER)
    cleat.keras.fit(ours, X, Y, batch_size=8, **IN_ORDER)
    ours.fit(X, Y, batch_size=8, **IN_ORDER)
    ours.save(tmp_path / "model.keras")
    for model in (ours, keras.saving.load_model(tmp_path / "model.keras")):
        cleat.keras.fit(model, X, Y, batch_size=8, **IN_ORDER)
        assert_same_state(model, theirs)


def two_heads():
    x = [keras.Input((8,), name="b"), keras.Input((8,), name="a")]
    y = layers.Dense(8, activation="relu")(x[0] - x[1] * 0.5)
    kind = layers.Dense(4, activation="softmax", name="kind")(y)
    return keras.Model(x, [layers.Dense(1, name="size")(y), kind])


def test_several_inputs_and_outputs_pair_up_as_in_keras():
    ours, theirs = twins(
        two_heads,
        optimizer="adam",
        loss={"kind": "sparse_categorical_crossentropy", "size": "mae"},
        loss_weights={"kind": 0.5, "size": 2.0},
        metrics={"kind": ["accuracy"], "size": ["mse"]},
    )
    x = {"a": X, "b": draw(40, 8, seed=1)}
    y = {"kind": Y, "size": X[:, 0]}
    compare_fits(ours, theirs, lambda _: {"x": x, "y": y, "batch_size": 8})
    data = ([x["b"], x["a"]], [y["size"], y["kind"]])
    found = cleat.keras.evaluate(ours, *data, batch_size=8, verbose=0)
    np.testing.assert_allclose(found, theirs.evaluate(*data, batch_size=8, verbose=0), rtol=1e-3)
    found = cleat.keras.predict(ours, x, batch_size=8, steps=2, verbose=0)
    for output, expected in zip(found, theirs.predict(data[0], verbose=0), strict=True):
        assert_close(output, expected[:16], "a prediction")


class Rolling(keras.utils.PyDataset):
    def __init__(self, **options):
        super().__init__(**options)
        self.x, self.y = np.zeros_like(X[:8]), np.zeros_like(Y[:8])

    def __len__(self):
        return 5

    def __getitem__(self, index):
        if self.workers > 1:
            return X[8 * index :][:8], Y[8 * index :][:8]
        self.x[:], self.y[:] = X[8 * index :][:8], Y[8 * index :][:8]
        return self.x, self.y


def generator():
    while True:
        yield from zip(np.split(X, 5), np.split(Y, 5), strict=True)


def tf_dataset():
    import tensorflow as tf

    return tf.data.Dataset.from_tensor_slices((X, Y)).batch(8).filter(lambda x, y: True)


SOURCES = {
    "reused arrays": lambda: {"x": Rolling(), "validation_data": Rolling()},
    "workers": lambda: {"x": Rolling(workers=2), "validation_data": Rolling(workers=2)},
    "generator": lambda: {"x": generator(), "steps_per_epoch": 5, "validation_data": (X, Y)},
    "tf.data": lambda: {"x": tf_dataset(), "validation_data": tf_dataset()},
}


@pytest.mark.parametrize("source", SOURCES)
def test_data_in_batches_trains_as_the_arrays_do(source):
    ours, plain = classifiers(metrics=["accuracy"])
    found = cleat.keras.fit(ours, epochs=2, **SOURCES[source](), **IN_ORDER)
    expected = cleat.keras.fit(plain, X, Y, 8, epochs=2, validation_data=(X, Y), **IN_ORDER)
    assert_same_logs(found.history, expected.history)
    assert state_bytes(ours) == state_bytes(plain)


def test_steps_per_epoch_go_on_through_the_data_and_warn_at_its_end():
    ours, theirs = classifiers()
    options = {"x": X, "y": Y, "batch_size": 8, "steps_per_epoch": 3, "epochs": 3}
    options |= {"validation_data": (X, Y), "validation_steps": 2}
    with pytest.warns(UserWarning, match="ran out after 2 of 3 steps"):
        compare_fits(ours, theirs, lambda _: options)


def test_a_generator_that_has_ended_is_not_quietly_used_again():
    model, once = seeded_classifier(), (next(generator()) for _ in range(5))
    with pytest.warns(UserWarning, match="generator has ended"):
        cleat.keras.fit(model, X, Y, 8, epochs=2, validation_data=once, **IN_ORDER)


def test_an_unbuilt_model_takes_bytes_and_shows_progress(capsys):
    model = keras.Sequential([layers.Rescaling(1 / 255), layers.Dense(4, activation="softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy", metrics=["accuracy"])
    pixels = (X * 40 + 128).astype(np.uint8)
    history = cleat.keras.fit(model, pixels, Y, batch_size=8, epochs=2).history
    shown = capsys.readouterr().out
    assert "Epoch 2/2" in shown and "5/5" in shown and f"loss: {history['loss'][1]:.4f}" in shown
    assert_close(cleat.keras.predict(model, pixels, verbose=0), model(pixels), "the predictions")


def test_a_wholly_frozen_model_is_only_measured():
    model = small_classifier()
    model.trainable = False
    model.compile("sgd", "sparse_categorical_crossentropy")
    with pytest.warns(UserWarning, match="no trainable weights"):
        history = cleat.keras.fit(model, X, Y, batch_size=8, verbose=0).history
    assert history["loss"] == pytest.approx([model.evaluate(X, Y, verbose=0)], rel=1e-4)


def test_built_in_callbacks_act_as_in_keras(tmp_path):
    def arguments(model):
        folder = tmp_path / str(model is ours)
        folder.mkdir()
        listed = [
            callbacks.LearningRateScheduler(lambda epoch, rate: rate * 1.5),
            callbacks.ReduceLROnPlateau(patience=1, factor=0.5, min_delta=10),
            callbacks.EarlyStopping(
                "val_loss", patience=2, min_delta=10, restore_best_weights=True
            ),
            callbacks.ModelCheckpoint(
                folder / "step.weights.h5", save_weights_only=True, save_freq=7
            ),
            callbacks.CSVLogger(folder / "log.csv"),
        ]
        options = {"x": X, "y": Y, "validation_data": (X, Y), "batch_size": 8, "epochs": 9}
        return options | {"callbacks": listed}

    ours, theirs = classifiers()
    compare_fits(ours, theirs, arguments)
    assert len(ours.history.epoch) == 3
    assert len((tmp_path / "True/log.csv").read_text().splitlines()) == 4
    ours.load_weights(tmp_path / "True/step.weights.h5")
    theirs.load_weights(tmp_path / "False/step.weights.h5")
    assert int(ours.optimizer.iterations.numpy()) == 14
    assert_same_state(ours, theirs)


def test_batch_callbacks_see_and_change_the_model_as_in_keras():
    seen = {}

    def arguments(model):
        model.layers[-1].trainable = False
        model.compile(keras.optimizers.SGD(0.1), model.loss, metrics=["accuracy"], run_eagerly=True)
        record = seen.setdefault(model, [])

        def begin(batch, logs):
            model.optimizer.learning_rate = 0.1 / (1 + batch)
            if batch == 2:
                for layer in (model.layers[0], model.layers[-1]):
                    layer.set_weights([weights * 0.5 for weights in layer.get_weights()])
            if batch == 3:
                model.layers[1].trainable = False

        def end(batch, logs):
            record.extend([batch, *logs.values(), int(model.optimizer.iterations.numpy())])
            if batch in (0, 3):
                record.extend(model.get_weights()[0].ravel())
            model.stop_training = batch == 3

        hooks = callbacks.LambdaCallback(on_train_batch_begin=begin, on_train_batch_end=end)
        return {"x": X, "y": Y, "batch_size": 8, "epochs": 2, "callbacks": [hooks]}

    ours, theirs = classifiers()
    compare_fits(ours, theirs, arguments)
    np.testing.assert_allclose(seen[ours], seen[theirs], rtol=1e-3, atol=1e-5)


def count_calls(monkeypatch, method):
    calls, real = [], getattr(cleat.Trainer, method)

    def counted(*args, **kwargs):
        calls.append(method)
        return real(*args, **kwargs)

    monkeypatch.setattr(cleat.Trainer, method, counted)
    return calls


def test_weights_stay_on_the_device_for_a_callback_that_does_not_look(monkeypatch):
    model, reads = seeded_classifier(), count_calls(monkeypatch, "read")
    hook = callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: logs["loss"])
    cleat.keras.fit(model, X, Y, batch_size=8, verbose=0, callbacks=[hook])
    assert len(reads) == len(model.weights) + 2 * len(model.trainable_weights)


def test_steps_are_kept_until_the_model_changes_and_die_with_it(monkeypatch):
    model, compiles = seeded_classifier(), count_calls(monkeypatch, "compile")
    for _ in range(2):
        cleat.keras.fit(model, X, Y, batch_size=8, verbose=0)
    for _ in range(2):
        cleat.keras.predict(model, X, batch_size=8, verbose=0)
    assert len(compiles) == 2
    model.layers[1].epsilon = 1.0
    assert_close(cleat.keras.predict(model, X, batch_size=8, verbose=0), model(X), "new option")
    model.set_weights([weights * 0.5 for weights in model.get_weights()])
    assert_close(cleat.keras.predict(model, X, batch_size=8, verbose=0), model(X), "new weights")
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


class Doubled(layers.Dense):
    def call(self, inputs):
        return 2 * super().call(inputs)


class Stepper(keras.Sequential):
    def train_step(self, data):
        return super().train_step(data)


def test_all_that_is_unsupported_is_listed_at_once(monkeypatch):
    config = layers.Flatten.get_config
    monkeypatch.setattr(layers.Flatten, "get_config", lambda it: config(it) | {"later": 3})
    model = Stepper(
        [
            keras.Input((4,)),
            layers.Embedding(5, 4, mask_zero=True),
            keras.Sequential([layers.LSTM(4, name="memory"), layers.Lambda(lambda x: x + 1)]),
            layers.Dense(4, kernel_constraint="non_neg", activity_regularizer="l1"),
            layers.Dense(4, activation=lambda x: x, kernel_regularizer="orthogonal_regularizer"),
            layers.Dense(4, dtype="mixed_float16"),
            layers.Flatten(),
            Doubled(1),
        ]
    )
    model.compile(keras.optimizers.Adam(use_ema=True, gradient_accumulation_steps=2), "huber")
    with pytest.raises(cleat.UnsupportedError) as caught:
        cleat.keras.fit(model, np.zeros((4, 4)), np.zeros(4))
    causes = "train_step mask_zero LSTM memory Lambda NonNeg activity_regularizer <lambda> huber"
    causes += " Orthogonal mixed_float16 later=3 Doubled use_ema gradient_accumulation_steps"
    assert [cause for cause in causes.split() if cause not in str(caught.value)] == []


def test_bad_arguments_are_named():
    model = seeded_classifier()
    for arguments, message in [
        ({"x": X[:, :5], "y": Y}, r"shape \(None, 8\), but a batch has \(32, 5\)"),
        ({"x": X[..., None, None], "y": Y}, "a batch has"),
        ({"x": [X, X], "y": Y}, "has 1 inputs"),
        ({"x": X, "y": Y + 1}, "class number 4, but the model has 4"),
        ({"x": X}, "no targets"),
        ({"x": X, "y": Y[:5]}, "cardinality"),
        ({"x": X, "y": Y, "batch_size": 0}, "batch size"),
        ({"x": X, "y": Y, "validation_split": 1.5}, "validation_split"),
        ({"x": X, "y": Y, "checkpoint_freq": 0}, "checkpoint_freq"),
    ]:
        with pytest.raises(ValueError, match=message):
            cleat.keras.fit(model, **arguments)
    with pytest.warns(UserWarning, match="no effect") as warnings:
        cleat.keras.fit(model, Rolling(), batch_size=3, validation_steps=2, **IN_ORDER)
    assert {str(each.message).split()[0] for each in warnings} >= {
        "batch_size=3",
        "validation_steps",
    }


def test_an_index_out_of_range_names_the_embedding():
    model = keras.Sequential([layers.Embedding(3, 4, name="words")])
    with pytest.raises(cleat.RangeError, match='"words" takes 0 to 2'):
        cleat.keras.predict(model, Y[:, None], verbose=0)


def test_a_batch_too_large_is_refused_with_a_size_that_fits():
    model = keras.Sequential([keras.Input((8,)), layers.Dense(4096), layers.Dense(4)])
    model.compile("sgd", "mse")
    device = cleat.Context("cpu", max_buffer_size=1 << 20)
    with pytest.raises(cleat.DeviceMemoryError, match=r"batch of \d+"):
        cleat.keras.fit(model, draw(512, 8), draw(512, 4), batch_size=512, device=device)


def spoilt_in_second_epoch():
    for step, (x, y) in enumerate(generator()):
        yield np.full_like(x, np.inf) if step == 7 else x, y


@pytest.mark.parametrize("terminates", [False, True])
def test_a_loss_that_is_not_finite_leaves_the_last_good_weights(terminates):
    model, good = seeded_classifier(), seeded_classifier()
    cleat.keras.fit(good, X, Y, batch_size=8, **IN_ORDER)
    options = {"x": spoilt_in_second_epoch(), "steps_per_epoch": 5, "epochs": 3, **IN_ORDER}
    if terminates:
        history = cleat.keras.fit(model, callbacks=[callbacks.TerminateOnNaN()], **options).history
        assert np.isnan(history["loss"]).tolist() == [False, True]
    else:
        with pytest.raises(cleat.RangeError, match="loss of step 8"):
            cleat.keras.fit(model, **options)
    assert state_bytes(model) == state_bytes(good)
    assert np.isfinite(cleat.keras.fit(model, X, Y, 8, **IN_ORDER).history["loss"][0])


def test_ctrl_c_keeps_the_steps_taken(request):
    # A shell's background job starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def interrupted():
        for step, batch in enumerate(generator()):
            if step == 3:
                signal.raise_signal(signal.SIGINT)
            yield batch

    model, expected = seeded_classifier(), seeded_classifier()
    with pytest.raises(KeyboardInterrupt):
        cleat.keras.fit(model, interrupted(), steps_per_epoch=5, **IN_ORDER)
    cleat.keras.fit(expected, X[:24], Y[:24], batch_size=8, **IN_ORDER)
    assert state_bytes(model) == state_bytes(expected)


def test_one_seed_gives_one_run_and_another_shuffles_and_drops_otherwise():
    def run(seed, shuffle, dropout):
        model = seeded_classifier()
        model.layers[3].rate = dropout
        keras.utils.set_random_seed(seed)
        cleat.keras.fit(model, X, Y, batch_size=8, epochs=2, shuffle=shuffle, verbose=0)
        return state_bytes(model)

    assert run(1, True, 0.3) == run(1, True, 0.3)
    assert run(1, True, 0) != run(2, True, 0)
    assert run(1, False, 0.3) != run(2, False, 0.3)


def resumable_fit(extra_callbacks=(), **options):
    model = seeded_classifier()
    listed = [callbacks.LearningRateScheduler(lambda epoch, rate: rate * 0.9), *extra_callbacks]
    cleat.keras.fit(model, X, Y, batch_size=8, epochs=4, verbose=0, callbacks=listed, **options)
    return model


def fit_until_killed(folder):
    def kill(batch, logs):
        if batch == 2 and len(epochs) == 2:
            os.kill(os.getpid(), signal.SIGKILL)

    epochs = []
    killer = callbacks.LambdaCallback(
        on_train_batch_end=kill, on_epoch_end=lambda epoch, logs: epochs.append(epoch)
    )
    backup = callbacks.BackupAndRestore(f"{folder}/backup")
    resumable_fit([backup, killer], checkpoint=f"{folder}/run.safetensors", checkpoint_freq=2)


def test_a_killed_run_resumes_bit_for_bit(tmp_path):
    whole = resumable_fit()
    script = "import sys, test_keras_fit; test_keras_fit.fit_until_killed(sys.argv[1])"
    command = [sys.executable, "-c", script, tmp_path]
    child = subprocess.run(command, cwd=os.path.dirname(__file__), check=False, timeout=600)
    assert child.returncode == -signal.SIGKILL
    batches = []
    counter = callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: batches.append(batch))
    resumed = resumable_fit([counter], checkpoint=tmp_path / "run.safetensors")
    assert batches == [2, 3, 4, 0, 1, 2, 3, 4]
    assert state_bytes(resumed) == state_bytes(whole)
    assert_same_logs(resumed.history.history, whole.history.history)
    restored = resumable_fit([callbacks.BackupAndRestore(tmp_path / "backup")])
    assert restored.history.epoch == [2, 3]
    assert state_bytes(restored) == state_bytes(whole)


def test_a_damaged_checkpoint_is_refused_and_kept(tmp_path):
    path = tmp_path / "run.safetensors"
    path.write_bytes(b"notes of mine")
    with pytest.raises(cleat.FileError, match=r"run\.safetensors"):
        resumable_fit(checkpoint=path)
    assert path.read_bytes() == b"notes of mine"
