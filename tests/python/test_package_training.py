"""cleat.Trainer, on a line fitted by least squares. The C tests cover each optimiser and loss."""

import cleat
import numpy as np
import pytest
from delegate_support import noise

X, Y = noise(8, 4), noise(8, 4, seed=1)


def fitting(**options):
    graph = cleat.Graph()
    x, y = graph.input(X.shape), graph.input(Y.shape)
    predictions = x * graph.weight(np.ones(4), "w")
    graph.output(predictions)
    trainer = cleat.Trainer(**options)
    return trainer, trainer.compile(graph, graph.loss("squared_error", predictions, y))


def descend(w, rate):
    return w - rate * (2 * (X * w - Y) * X).sum(0) / X.size


def test_steps_descend_the_gradient_in_the_order_that_they_start():
    trainer, step = fitting(learning_rate=0.1)
    w = [np.ones(4)]
    w += [descend(w[0], 0.1)]
    w += [descend(w[1], 0.1)]
    results = [step(X, Y)]
    step.start(X.tolist(), np.asfortranarray(Y))
    trainer.set_learning_rate(0.3)
    step.start(X, Y)
    assert (trainer.in_flight, trainer.steps, trainer.learning_rate) == (2, 3, 0.3)
    with pytest.raises(cleat.ArgumentError, match="unfinished"):
        step(X, Y)
    results += [trainer.finish(), trainer.finish()]
    for (loss, (predictions,)), weights in zip(results, w, strict=True):
        assert loss == pytest.approx(((X * weights - Y) ** 2).mean(), rel=1e-5)
        np.testing.assert_allclose(predictions, X * weights, atol=1e-5)
    np.testing.assert_allclose(trainer.read("w"), descend(w[2], 0.3), atol=1e-5)
    with pytest.raises(cleat.ArgumentError, match="no step to finish"):
        trainer.finish()


def test_a_checkpoint_undoes_a_loss_that_is_not_finite(tmp_path):
    trainer, step = fitting(learning_rate=0.1)
    trainer.write("w", [1, 2, 3, 4])
    trainer.steps = 2**40
    trainer.save(tmp_path / "étape.safetensors", "époque 3")
    step.start(X, Y * np.inf)
    with pytest.raises(cleat.RangeError, match="loss"):
        trainer.finish()
    assert trainer.load(tmp_path / "étape.safetensors") == "époque 3"
    assert (trainer.in_flight, trainer.steps) == (0, 2**40)
    step(X, Y)
    np.testing.assert_allclose(trainer.read("w"), descend(np.arange(1, 5), 0.1), atol=1e-5)


def test_tuning_stops_in_time_and_changes_no_variable(tmp_path):
    context, graph = cleat.Context(tuning_file=tmp_path / "tuning.txt"), cleat.Graph()
    loss = graph.reduce("sum", graph.input(X.shape) @ graph.weight(np.eye(4), "w"))
    graph.output(loss)
    trainer = cleat.Trainer(device=context)
    trainer.compile(graph, loss)
    for tuning in graph.tune(context, seconds=1e-3), trainer.tune(graph, loss, seconds=1e-3):
        assert tuning.layer_count > 0 and not tuning.complete
    np.testing.assert_array_equal(trainer.read("w"), np.eye(4))


def test_variables_are_described_and_checked():
    trainer, _ = fitting()
    assert trainer.variables["w"].shape == (4,)
    with pytest.raises(cleat.ArgumentError, match="no variable 'v'"):
        trainer.read("v")
    with pytest.raises(cleat.ArgumentError, match=r"shape \(4,\), not \(2, 2\)"):
        trainer.write("w", np.ones((2, 2)))
    with pytest.raises(cleat.ArgumentError, match="out of range"):
        trainer.steps = 2**63
