"""--precision f16 keeps in float32 what a half would silently lose, and reports the rest."""

import numpy as np
import pytest
from cli_support import ask, echo_model, fake_driver, save_array
from oracle import check_against_litert, cleat_run
from tflite_support import plain
from tflite_writer import options

HALF = ["--precision", "f16"]
TOLERANCE = 4 * 2**-11  # Four roundings to half.


@pytest.fixture
def check_in_half(run, tmp_path):
    def check_model(model):
        model.infer_shapes()
        content = model.serialise()
        check_against_litert(run, tmp_path, content, model.arrays, *HALF, tolerance=TOLERANCE)

    return check_model


@pytest.mark.parametrize("size", [1e-4, 1e3])
def test_squares_keep_their_range(model, check_in_half, size):
    squares = model.operator("SQUARE", [model.data(3, 64, low=-size, high=size)])
    model.emit("RSQRT", [model.operator("SUM", [squares, model.ints([1])], options("Reducer"))])
    check_in_half(model)


def test_a_total_keeps_its_range_when_it_is_spread(model, check_in_half):
    x = model.data(3, 64, low=2000, high=4000)
    total = model.operator("SUM", [x, model.ints([1])], options("Reducer", keep_dims=True))
    model.emit("DIV", [x, model.operator("BROADCAST_TO", [total, model.ints([3, 64])])])
    check_in_half(model)


def test_tiny_weights_keep_their_digits(model, check_in_half):
    weights = model.constant(model.random.normal(0, 2e-8, (8, 16)))
    x = model.data(1, 16, low=-1e7, high=1e7)
    model.emit("FULLY_CONNECTED", [x, weights, model.weights(8)], "FullyConnected")
    check_in_half(model)


def test_an_attention_mask_reaches_its_softmax(model, check_in_half):
    keep = model.given(model.random.random((4, 16)) < 0.7, plain(np.bool_))
    masked = model.operator("SELECT_V2", [keep, model.data(4, 16), model.constant(-1e9)])
    model.emit("SOFTMAX", [model.operator("ADD", [masked, model.data(4, 16)])], "Softmax", beta=1)
    check_in_half(model)


def test_an_overflow_fails_the_run_and_writes_nothing(run, model, tmp_path):
    product = model.operator("MUL", [model.data(64, high=3e3), model.data(64, high=3e3)])
    model.emit("CUMSUM", [product, model.ints(0)], "Cumsum")
    result = cleat_run(run, tmp_path, model.serialise(), model.arrays, *HALF, status=1)
    assert "65504" in result.stderr
    assert not list((tmp_path / "outputs").iterdir())


def test_the_report_says_f32_where_the_driver_gets_halves_wrong(run, build_dir, tmp_path):
    env = fake_driver(
        build_dir,
        CLEAT_CACHE_DIR=str(tmp_path / "cache"),
        CLEAT_CHECK_VARIANTS="1",
        CLEAT_FAMILY="generic",
        FAKECL_BUILD_FAILS="-DHAS_half",
    )
    model, array = echo_model(tmp_path, (4,)), save_array(tmp_path, np.ones(4, np.float32))
    assert ask(run, "run", model, "--input", array, *HALF, env=env)["precision"] == "f32"
