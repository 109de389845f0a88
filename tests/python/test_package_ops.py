"""cleat.ops hands each option to the right field. The C tests hold the kernels to account."""

import numpy as np
import pytest
from cleat import Activation, RangeError, ops
from cli_support import fake_driver
from delegate_support import noise
from numpy.lib.stride_tricks import sliding_window_view
from package_support import python

X, W, B = noise(2, 6, 5, 4), noise(3, 2, 4, 4, seed=1), noise(4, seed=2)
M, N = noise(4, 4, seed=3), noise(4, 4, seed=4)


def windows(x, size, stride):
    return sliding_window_view(x, size, (1, 2))[:, :: stride[0], :: stride[1]]


def convolved(x, stride=(1, 1)):
    return np.einsum("nhwcij,ijco->nhwo", windows(x, W.shape[:2], stride), W)


def normalised(x, axes, epsilon):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def log_softmax(x, axis):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


CASES = {
    "activation": (
        lambda: ops.activation(Activation("leaky_relu", slope=0.25), X),
        np.where(X < 0, X / 4, X),
    ),
    "arg_reduce": (lambda: ops.arg_reduce(X, 1, smallest=True), X.argmin(1).astype("int32")),
    "batch_norm": (
        lambda: ops.batch_norm(X, B, M[0], training=True, epsilon=0.5),
        normalised(X, (0, 1, 2), 0.5) * B + M[0],
    ),
    "binary": (
        lambda: ops.binary("subtract", b=B, a=X, activation=Activation("clamp", max=1)),
        np.minimum(X - B, 1),
    ),
    "broadcast": (lambda: ops.broadcast(B, (3, 4)), np.broadcast_to(B, (3, 4))),
    "concat": (lambda: ops.concat([M, N[:2]], 0), np.concatenate([M, N[:2]])),
    "conv2d": (
        lambda: ops.conv2d(X, W, B, stride=(2, 1), padding=((1, 2), (0, 1))),
        convolved(np.pad(X, ((0, 0), (1, 2), (0, 1), (0, 0))), (2, 1)) + B,
    ),
    "convert": (
        lambda: ops.convert([0.0, 1.0], "uint8", quantisation=(0.25, 3)),
        np.uint8([3, 7]),
    ),
    "cumsum": (lambda: ops.cumsum([1, 2, 3], exclusive=True, reverse=True), np.int32([5, 3, 0])),
    "gather": (lambda: ops.gather(M, [3, 0], 1), M[:, [3, 0]]),
    "gemm": (
        lambda: ops.gemm(M, N, c=M, bias=B, transpose_b=True, alpha=2),
        2 * M @ N.T + M + B,
    ),
    "layer_norm": (lambda: ops.layer_norm(X, axes=(-2, -1)), normalised(X, (2, 3), 1e-3)),
    "pad": (
        lambda: ops.pad(M, [(1, 0), 2], value=7),
        np.pad(M, [(1, 0), (2, 2)], constant_values=7),
    ),
    "pool2d": (
        lambda: ops.pool2d("average", X, (3, 2), stride=(1, 2)),
        windows(X, (3, 2), (1, 2)).mean((4, 5)),
    ),
    "reduce": (lambda: ops.reduce("max", X, (0, -2), keep_dims=True), X.max((0, 2), keepdims=True)),
    "reshape": (lambda: ops.reshape(M, (-1, 8)), M.reshape(2, 8)),
    "resize": (
        lambda: ops.resize(X, (12, 5), interpolation="nearest"),
        X.repeat(2, 1),
    ),
    "select": (lambda: ops.select(M > 0, M, 0.0), np.maximum(M, 0)),
    "slice": (lambda: ops.slice(M, (3, 1), (2, 3), step=(-2, 1)), M[3::-2, 1:]),
    "softmax": (lambda: ops.softmax(M, 0, scale=2, logarithm=True), log_softmax(2 * M, 0)),
    "transpose": (lambda: ops.transpose(X, (2, 0, -1, 1)), X.transpose(2, 0, 3, 1)),
    "unary": (lambda: ops.unary("abs", M), abs(M)),
}


@pytest.mark.parametrize("name", CASES)
def test_an_operator_gives_what_numpy_does(name):
    call, expected = CASES[name]
    np.testing.assert_allclose(call(), expected, atol=1e-5 * abs(expected).max(), strict=True)


def test_a_transposed_convolution_is_the_adjoint_of_the_convolution():
    y = convolved(X, (2, 1))
    back = ops.transposed_conv2d(y, W, stride=(2, 1), size=(6, 5))
    assert (back * X).sum() == pytest.approx((y * y).sum(), rel=1e-5)


LINEAR = {
    "conv2d_backward_data": (0, X, W),
    "conv2d_backward_filter": (1, X, W),
    "transposed_conv2d_backward_data": (0, X, W),
    "transposed_conv2d_backward_filter": (1, X, W),
    "gemm_backward_a": (0, M, N),
    "gemm_backward_b": (1, M, N),
    "activation_backward": (1, "relu", X),
    "gather_backward": (0, M, [3, 0, 3]),
    "pad_backward": (0, M, 1),
    "pool2d_backward": (1, "max", X, 2),
    "resize_backward": (0, X, (7, 9)),
}


@pytest.mark.parametrize("name", LINEAR)
def test_a_backward_operator_is_the_adjoint_of_a_linear_one(name):
    place, *arguments = LINEAR[name]
    result = getattr(ops, name.split("_backward")[0])(*arguments)
    gradient = result + noise(*result.shape, seed=5)
    back = getattr(ops, name)(gradient, *arguments)
    assert back.shape == arguments[place].shape
    assert (back * arguments[place]).sum() == pytest.approx((gradient * result).sum(), rel=1e-5)


def test_operators_of_several_operands_give_a_gradient_for_each():
    of_a, of_b = ops.binary_backward(N, "multiply", M, B)
    np.testing.assert_allclose(of_a, N * B, rtol=1e-5)
    np.testing.assert_allclose(of_b, (N * M).sum(0), atol=1e-4)
    first, second = ops.concat_backward(N, [M[:1], M[1:]], axis=0)
    assert np.array_equal(first, N[:1]) and np.array_equal(second, N[1:])
    of_x, of_shift = ops.batch_norm_backward(N, M, shift=B, training=True)
    assert of_x.shape == M.shape
    for found in of_shift, ops.bias_backward(N):
        np.testing.assert_allclose(found, N.sum(0), atol=1e-4)


def test_dropout_follows_its_seed_and_counter():
    def drop(counter, seed):
        return ops.dropout(np.ones((64, 2)), counter, rate=0.5, seed=seed, shared_axes=1).tolist()

    assert {tuple(row) for row in drop(0, 2**63)} == {(0, 0), (2, 2)}
    assert drop(0, 2**63) == drop(0, 2**63) != drop(1, 2**63) != drop(1, 0)


def test_a_failed_run_leaves_the_operator_usable():
    with pytest.raises(RangeError):
        ops.gather(M, [4, 0], 1)
    np.testing.assert_array_equal(ops.gather(M, [3, 0], 1), M[:, [3, 0]])


def test_plans_are_reused_and_their_device_memory_is_bounded(build_dir):
    script = """
        import ctypes, os
        driver = ctypes.CDLL(os.environ["CLEAT_OPENCL_LIBRARY"])
        driver.clGetExtensionFunctionAddress.restype = ctypes.c_void_p
        count = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_char_p)(
            driver.clGetExtensionFunctionAddress(b"fakecl_count"))

        def buffers_for(size):
            before = count(b"clCreateBuffer")
            cleat.ops.unary("abs", np.ones(size, np.float32))
            return count(b"clCreateBuffer") - before

        assert buffers_for(16) > 0 == buffers_for(16)
        for size in range(2, cleat.ops.PLANS_KEPT + 2):
            buffers_for(16 * size)
        assert buffers_for(16) > 0
        for size in range(20):
            buffers_for(2**18 + 16 * size)
        assert 2**21 <= count(b"memory") < 2**24
        cleat.ops.clear_cache()
        assert count(b"memory") < 2**16
    """
    device = {"CL_DEVICE_GLOBAL_MEM_SIZE": 2**26, "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 2**24}
    python(script, env=fake_driver(build_dir, [{"devices": [device]}]))
