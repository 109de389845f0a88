"""Real machines in imitation: results must be right, with none of the machine's rules broken.

scripts/test-profiles sets CLEAT_TEST_PROFILES, which names the profiles and asks for every case.
"""

import json
import os
import shutil

import cleat
import numpy as np
import pytest
import real_models
from cli_support import MODEL, PICTURE, fake_driver
from oracle import check_output, cleat_run

CHOSEN = os.environ.get("CLEAT_TEST_PROFILES", "").split()

# These ask for variants that only some families have.
PARTICULAR = "separable|split_sums*|first_layers*|winograd"


@pytest.fixture(params=CHOSEN or ["fermi", "mali-t628", "vc4cl"])
def profile(request, build_dir, tmp_path):
    """The environment of that machine. A broken rule fails the test, even if Cleat recovered."""
    if not shutil.which("clang"):
        pytest.skip("the imitation driver needs clang to enforce a profile")
    log = tmp_path / "broken rules"
    log.touch()
    # The imitation keeps the real binaries. An empty cache makes Cleat check its variants.
    yield fake_driver(
        build_dir,
        FAKECL_PROFILE=request.param,
        FAKECL_RULE_LOG=str(log),
        CLEAT_CACHE_DIR=str(tmp_path / "cache"),
        CLEAT_FAMILY="",
    )
    assert log.read_text() == ""


def test_operators_match_the_reference(run, profile):
    tests = f"sweep/!({PARTICULAR})"
    if CHOSEN:
        tests = f"@({tests}|small/typed)"
    env = profile if CHOSEN else profile | {"CLEAT_TEST_SAMPLE": "1"}
    # A profile that lacks its limits on work-groups gets the least, and warns of untested variants.
    leniency = ["--ignore-warnings"] if CHOSEN else []
    result = run("cleat-tests", "--jobs=1", *leniency, "--filter", tests, env=env)
    assert "Tested: 0" not in result.stderr


def check_model(run, folder, content, array, env):
    result = cleat_run(run, folder, content, [array], env=env)
    real_models.check_outputs(content, array, real_models.saved_outputs(folder, result))
    assert "cannot be used" not in result.stderr, result.stderr
    assert json.loads(result.stdout)["family"] != "cpu"


def test_a_float_model_matches_litert(run, profile, tmp_path):
    content = real_models.with_logits(MODEL.read_bytes())
    check_model(
        run, tmp_path, content, real_models.make_inputs(content, (-1, 1), PICTURE)[0], profile
    )


def test_a_quantised_model_matches_litert(run, profile, shared, tmp_path):
    content, (picture, _) = real_models.load(shared, "tiny_vww_i8")
    check_model(run, tmp_path, content, picture, profile)


# ---- Training ----

SHAPES = {"first": (3, 3, 3, 8), "scale": (8,), "second": (3, 3, 8, 8), "dense": (32, 5)}
EPSILON = 1e-3


def convolve(x, weights):
    patches = np.lib.stride_tricks.sliding_window_view(x, (3, 3), axis=(1, 2))
    return np.einsum("nhwcyx,yxco->nhwo", patches, weights, optimize=True)


def loss_on_host(weights, images, labels):
    x = convolve(images, weights["first"])
    x = (x - x.mean((0, 1, 2))) / np.sqrt(x.var((0, 1, 2)) + EPSILON) * weights["scale"]
    x = convolve(np.maximum(x, 0), weights["second"])
    logits = x.reshape(-1, 2, 2, 2, 2, 8).max((2, 4)).reshape(-1, 32) @ weights["dense"]
    return np.mean(np.log(np.exp(logits).sum(1)) - logits[np.arange(len(labels)), labels])


@pytest.fixture(scope="module")
def lesson():
    """Weights, a batch, its loss, and the gradients by central differences in double precision."""
    random = np.random.default_rng(0)
    weights = {
        name: np.float32(random.normal(size=shape) / 6).astype(float)
        for name, shape in SHAPES.items()
    }
    weights["scale"] += 1
    batch = np.float32(random.normal(size=(4, 8, 8, 3))), np.int32([0, 3, 1, 4])
    gradients = {name: np.zeros(shape) for name, shape in SHAPES.items()}
    for name, gradient in gradients.items():
        for index in np.ndindex(gradient.shape):
            for step in 1e-6, -1e-6:
                moved = weights[name].copy()
                moved[index] += step
                gradient[index] += loss_on_host(weights | {name: moved}, *batch) / (2 * step)
    return weights, batch, loss_on_host(weights, *batch), gradients


def add_loss(graph, weights, images, labels):
    w = {name: graph.weight(np.float32(value), name) for name, value in weights.items()}
    x = graph.conv2d(graph.input(images.shape, images.dtype), w["first"])
    x = graph.activation("relu", graph.batch_norm(x, w["scale"], training=True, epsilon=EPSILON))
    x = graph.pool2d("max", graph.conv2d(x, w["second"]), 2)
    logits = graph.gemm(graph.reshape(x, (-1, 32)), w["dense"])
    targets = graph.input(labels.shape, labels.dtype)
    return graph.loss("sparse_cross_entropy", logits, targets, from_logits=True)


def test_a_training_step_follows_the_gradient(profile, lesson, monkeypatch, capfd):
    for name, value in profile.items():
        monkeypatch.setenv(name, value)
    weights, batch, loss, gradients = lesson
    trainer = cleat.Trainer("sgd", learning_rate=1, device=cleat.Context())
    assert trainer.context.family != "cpu"
    graph = cleat.Graph()
    step = trainer.compile(graph, add_loss(graph, weights, *batch))
    assert step(*batch).loss == pytest.approx(loss, rel=1e-4)
    for name, gradient in gradients.items():
        check_output(name, weights[name] - trainer.read(name), gradient, 1e-3)
    assert "cannot be used" not in capfd.readouterr().err
