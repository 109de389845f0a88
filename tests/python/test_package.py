"""The Python package's devices, models and graphs, and what it makes of a caller's arrays."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cleat
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, load_delegate
from cli_support import ask, echo_model, fake_driver, no_driver
from delegate_support import assert_close, convolution, interrupted, invoke, noise
from oracle import litert_outputs
from package_support import python


@pytest.fixture
def convolving(tmp_path):
    path = tmp_path / "modèle 模型.tflite"
    path.write_bytes(convolution())
    return path


def copier(dtype, shape=(2, 3)):
    graph = cleat.Graph()
    graph.output(graph.input(shape, dtype, name="x"))
    return graph.compile()


def test_devices_are_those_of_the_command(run):
    listed = ask(run, "devices")["devices"]
    keys = ["index", "name", "type", "compute_units", "max_work_group_size", "family", "default"]
    assert [[getattr(device, key) for key in keys] for device in cleat.devices()] == [
        [entry[key] for key in keys] for entry in listed
    ]


def test_the_module_is_the_command():
    result = subprocess.run([sys.executable, "-m", "cleat", "--version"], capture_output=True)
    assert result.stdout.decode().split() == ["cleat", cleat.__version__]
    assert (
        subprocess.run([sys.executable, "-m", "cleat", "no"], capture_output=True).returncode == 2
    )


def test_it_imports_without_keras_or_a_driver(tmp_path):
    script = """
        import sys
        assert not {"keras", "tensorflow"} & set(sys.modules)
        print(cleat.devices())
        cleat.ops.unary("abs", [1.0])
    """
    result = python(script, env=no_driver(tmp_path), status=1)
    assert result.stdout == "[]\n"
    assert "NoDeviceError: no OpenCL driver" in result.stderr


def test_falling_back_to_the_cpu_is_said_once_unless_it_was_asked_for(build_dir):
    script = "import sys; [cleat.get_context(*sys.argv[1:]) for _ in range(2)]"
    machine = fake_driver(build_dir, [{"devices": [{"CL_DEVICE_TYPE": "CL_DEVICE_TYPE_CPU"}]}])
    assert python(script, env=machine).stderr.count("no usable GPU") == 1
    assert python(script, "cpu", env=machine).stderr == ""


def test_a_context_tells_when_it_has_given_up_half_precision(build_dir, convolving, tmp_path):
    script = """
        import sys
        context = cleat.Context(precision="f16")
        assert context.precision == "f16"
        for _ in range(2):
            model = cleat.Model(sys.argv[1], device=context, precision="f16")
            model(np.ones(model.inputs[0].shape, "float32"))
            assert context.precision == "f32"
    """
    faults = {"FAKECL_BUILD_FAILS": "-DHAS_half", "CLEAT_CACHE_DIR": str(tmp_path / "cache")}
    python(script, str(convolving), env=fake_driver(build_dir, CLEAT_CHECK_VARIANTS="1", **faults))


def test_the_librarys_warnings_go_to_logging(tmp_path, caplog):
    (tmp_path / "file").touch()
    with cleat.ops.using(cleat.Context(cache_dir=tmp_path / "file" / "cache")):
        cleat.ops.unary("abs", [1.0])
    warnings = [
        it.message for it in caplog.records if (it.name, it.levelname) == ("cleat", "WARNING")
    ]
    assert any(str(tmp_path) in message for message in warnings), warnings


def test_a_model_follows_its_inputs_shape(convolving):
    model = cleat.Model(convolving)
    assert [(info.shape, info.dtype) for info in model.inputs] == [((1, 16, 16, 4), np.float32)]
    assert model.outputs[0].shape == (1, 16, 16, 4)
    batch = noise(3, 16, 16, 4)
    expected = np.concatenate([litert_outputs(convolution(), [one[None]])[0] for one in batch])
    for count in (1, 3, 2, 1):
        (actual,) = model(batch[:count])
        assert_close(actual, expected[:count])
    with pytest.raises(cleat.ArgumentError, match="channels"):
        model(noise(1, 16, 16, 5))
    with pytest.raises(cleat.ArgumentError, match="one array for each input: 1, not 2"):
        model(batch, batch)


def test_results_are_not_overwritten_by_later_calls(tmp_path):
    model = cleat.Model(echo_model(tmp_path, (4,), (2,)))
    first = model([1, 2, 3, 4], [5, 6])
    model(np.zeros(4), np.zeros(2))
    assert [array.tolist() for array in first] == [[1, 2, 3, 4], [5, 6]]


def test_a_darknet_model_takes_its_weights(tmp_path):
    cfg, weights = tmp_path / "net.cfg", tmp_path / "net.weights"
    cfg.write_text(
        "[net]\nwidth=2\nheight=2\nchannels=1\n[convolutional]\nfilters=1\nsize=1\nactivation=linear\n"
    )
    weights.write_bytes(np.int32([0, 2, 0, 0, 0]).tobytes() + np.float32([5, 2]).tobytes())
    (result,) = cleat.Model(cfg, weights)(np.arange(4).reshape(1, 2, 2, 1))
    assert result.ravel().tolist() == [5, 7, 9, 11]


def test_bad_models_and_devices_raise_the_librarys_message(tmp_path, convolving):
    with pytest.raises(cleat.FileError, match=r"absent\.tflite"):
        cleat.Model(tmp_path / "absent.tflite")
    with pytest.raises(cleat.ArgumentError, match="null character"):
        cleat.Model(f"{convolving}\0.txt")
    with pytest.raises(cleat.NoDeviceError, match="abacus"):
        cleat.Model(convolving, device="abacus")
    with pytest.raises(cleat.ArgumentError, match="choose from f32, f16"):
        cleat.Model(convolving, precision="f8")
    with pytest.raises(TypeError, match="copied or pickled"):
        copy.deepcopy(cleat.Model(convolving))
    convolving.write_bytes(interrupted())
    with pytest.raises(cleat.UnsupportedError, match="CAST"):
        cleat.Model(convolving)


def test_the_delegate_loads_by_its_path():
    delegate = load_delegate(cleat.delegate_path())
    interpreter = Interpreter(model_content=convolution(), experimental_delegates=[delegate])
    x = noise(1, 16, 16, 4)
    assert_close(invoke(interpreter, [x])[0], litert_outputs(convolution(), [x])[0])


def test_any_form_of_array_will_do():
    plan, x = copier("float32"), noise(2, 3)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(2, 3)
    forms = [np.asfortranarray(x), np.repeat(x, 2, 1)[:, ::2], x[::-1].copy()[::-1], unaligned]
    forms += [x.astype(">f4"), x.astype(np.float64), x.tolist(), memoryview(x)]
    for form in forms:
        np.testing.assert_array_equal(plan(form)[0], x)
    np.testing.assert_array_equal(plan(np.broadcast_to(np.uint8(7), (2, 3)))[0], 7)
    np.testing.assert_array_equal(copier("int32")(np.full((2, 3), -3.0))[0], -3)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("uint8", 0.5),
        ("uint8", 256),
        ("uint8", np.int8(-1)),
        ("int32", 2**31),
        ("int32", np.uint32(2**31)),
        ("int32", np.nan),
        ("int64", np.uint64(2**63)),
        ("float32", 2**24 + 1),
        ("float32", 2**60 + 1),
        ("float32", 1e39),
        ("float32", 1j),
        ("float32", "1"),
        ("float32", None),
        ("bool", 2),
    ],
)
def test_a_cast_that_would_change_a_value_is_refused(dtype, value):
    with pytest.raises(cleat.ArgumentError, match="a constant must"):
        cleat.Graph().constant(np.full((2, 3), value), dtype)


def test_a_wrong_array_is_named():
    with pytest.raises(cleat.ArgumentError, match=r'input 0 "x" must have the shape \(2, 3\)'):
        copier("float32")(noise(3, 2))
    with pytest.raises(cleat.ArgumentError, match='input 0 "x" is not an array'):
        copier("float32")([[1, 2, 3], [4]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda g, x: g.input([2**32 + 1]), "out of range"),
        (lambda g, x: g.softmax(x, axis=2**32), "axis cannot be 4294967296"),
        (lambda g, x: g.softmax(x, scale=1e39), "too large for float32"),
        (lambda g, x: g.dropout(x, 0, rate=0.5, seed=-1), "seed cannot be -1"),
        (lambda g, x: g.pool2d("max", x, 2, stride=0), "stride must not be 0"),
        (lambda g, x: g.pool2d("max", x, (1, 2, 3)), "a height and a width"),
        (lambda g, x: g.pool2d("max", x, 2, padding="full"), "padding cannot be 'full'"),
        (lambda g, x: g.reduce("sum", x, (1, -3)), "distinct axes"),
        (lambda g, x: g.reduce("sum", x, 4), "rank 4"),
        (lambda g, x: g.pad(x, [(1, 1)]), "each of 4 axes"),
        (lambda g, x: g.slice(x, [0], [1]), "each of 4 axes"),
        (lambda g, x: g.activation("leaky_relu", x), "slope="),
        (lambda g, x: g.activation(cleat.Activation("relu", slope=1), x), "takes no slope"),
        (lambda g, x: g.unary("tan", x), "choose from abs"),
        (lambda g, x: cleat.Graph().unary("abs", x), "another graph"),
        (lambda g, x: g.conv2d(x, np.ones((1, 1, 2, 2)), name="first"), 'conv2d "first"'),
    ],
)
def test_options_that_c_would_misread_are_refused(build, message):
    graph = cleat.Graph()
    with pytest.raises(cleat.ArgumentError, match=message):
        build(graph, graph.input((1, 4, 4, 3)))


def test_a_graph_has_arithmetic_gradients_and_state():
    graph = cleat.Graph()
    x, total = graph.input([3]), graph.state(np.zeros(3))
    y = 1 - np.float32([1, 2, 3]) * x * x / 2
    graph.update(total, total + y)
    graph.output(total, name="total")
    graph.output(graph.gradients(y, [x])[0])
    plan = graph.compile()
    assert plan.outputs[0].name == "total"
    assert plan.layers and plan.memory == graph.memory()
    assert [it.tolist() for it in plan([2, 2, 2])] == [[0, 0, 0], [-2, -4, -6]]
    assert plan([0, 0, 0])[0].tolist() == [-1, -3, -5]
    plan.reset()
    assert plan([0, 0, 0])[0].tolist() == [0, 0, 0]


def test_threads_share_a_model_and_the_operators(tmp_path):
    model = cleat.Model(echo_model(tmp_path, (4,)))

    def work(number):
        x = noise(4 * (1 + number % 3), seed=number)
        return np.array_equal(cleat.ops.unary("abs", model(x)[0]), abs(x))

    with ThreadPoolExecutor(6) as pool:
        results = pool.map(work, range(150))
        assert all(map(work, range(150, 200))) and all(results)
