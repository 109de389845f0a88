"""Typed models on a device of the embedded profile, such as an Adreno 3xx, in imitation."""

import json

import numpy as np
import pytest
from cli_support import fake_driver
from oracle import cleat_run, litert_outputs
from tflite_support import UNSUPPORTED, plain, quantised

EMBEDDED = {
    "CL_DEVICE_PROFILE": "EMBEDDED_PROFILE",
    "CL_DEVICE_EXTENSIONS": "",
    "CL_DEVICE_MAX_PARAMETER_SIZE": 256,
    "CL_DEVICE_ADDRESS_BITS": 32,
}


@pytest.fixture
def env(build_dir):
    return fake_driver(build_dir, [{"devices": [EMBEDDED]}], CLEAT_FAMILY="adreno")


@pytest.mark.parametrize(
    ("channels", "extensions", "variant"),
    [
        (4, "", "first_layer"),
        (8, "", "register_tile"),
        (8, "cl_arm_integer_dot_product_int8", "dot_tile"),
    ],
)
def test_quantised_kernels_fit_256_bytes_of_arguments(
    run, model, build_dir, tmp_path, channels, extensions, variant
):
    device = EMBEDDED | {"CL_DEVICE_EXTENSIONS": extensions}
    env = fake_driver(build_dir, [{"devices": [device]}], CLEAT_FAMILY="adreno")
    bytes_in = quantised(np.int8, 0.05, 3)
    x = model.integers((1, 6, 6, channels), bytes_in)
    model.emit("PAD", [x, model.ints([[0, 0], [1, 2], [2, 1], [0, 0]])], gives=bytes_in)
    scales = np.linspace(0.001, 0.002, 8)
    weights = model.integer_weights((8, 3, 3, channels), quantised(np.int8, scales), low=-127)
    bias = model.integer_weights(8, quantised(np.int32, 0.05 * scales), low=-500, high=500)
    model.conv([x, weights, bias], gives=quantised(np.int8, 0.05, -5))
    model.infer_shapes()
    result = cleat_run(run, tmp_path, model.serialise(), model.arrays, "--profile", env=env)
    assert json.loads(result.stdout)["layers"][-1]["variant"].startswith(variant)
    for index, expected in enumerate(litert_outputs(model.serialise(), model.arrays)):
        assert np.ptp(expected.astype(int)) > 50
        np.testing.assert_allclose(np.load(tmp_path / f"outputs/{index}.npy"), expected, atol=1)


def test_int64_is_refused_by_name(run, model, env, tmp_path):
    x = model.integers(5, plain(np.int64), low=-9, high=9)
    model.emit("ADD", [x, x], gives=plain(np.int64))
    result = cleat_run(run, tmp_path, model.serialise(), model.arrays, env=env, status=UNSUPPORTED)
    assert "no 64-bit integers" in result.stderr
