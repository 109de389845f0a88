"""The real models: inputs for each, and what counts as a right result.

A float output is within 1e-3 of its largest magnitude. For a quantised model, the mean error
against LiteRT's reference kernels is at most twice XNNPACK's, or half a step if that is more. The
tensors that enter a softmax, a final sigmoid, an arg-max or a box selection are compared too,
because those operators hide errors.
"""

import json

import numpy as np
import tflite_writer
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from oracle import TOLERANCE, check_output
from PIL import Image

# The range of each model's input as real numbers, or None for the whole range of its integers.
# Models with a picture take pictures.
MODELS = {
    "mobilenet_v1_025_224_f32": ((-1, 1), "chelsea.png"),
    "mobilenet_v1_025_224_u8": (None, "chelsea.png"),
    "mobilenet_v2_100_224_u8": (None, "grace_hopper.bmp"),
    "mobilenet_v2_100_224_i8": (None, "coffee.png"),
    "ssd_mobilenet_v1_u8": (None, "coffee.png"),
    "blazeface_short": ((-1, 1), "astronaut.png"),
    "blazeface_full": ((-1, 1), "astronaut.png"),
    "palm_lite": ((0, 1), "astronaut.png"),
    "face_landmark": ((0, 1), "grace_hopper.bmp"),
    "deeplabv3_257_f32": ((-1, 1), "astronaut.png"),
    "selfie_seg": ((0, 1), "grace_hopper.bmp"),
    "hair_segmentation": ((0, 1), "astronaut.png"),
    "movenet_i8": (None, "astronaut.png"),
    "yamnet": ((-1, 1), None),
    "micro_speech": (None, None),
    "dtln": (None, None),
    "tiny_ad_i8": (None, None),
    "tiny_resnet_f32": ((0, 255), "chelsea.png"),
    "tiny_resnet_i8": (None, "chelsea.png"),
    "tiny_kws_i8": (None, None),
    "tiny_kws_hybrid": ((-20, 20), None),
    "tiny_sww_i8": (None, None),
    "tiny_vww_i8": (None, "astronaut.png"),
}

BUILTIN = schema.BuiltinOperator


def hidden_by(operator, code, graph):
    """The inputs of an operator whose errors would not show in its result."""
    builtin = max(code.builtinCode, code.deprecatedBuiltinCode)
    if code.customCode == b"TFLite_Detection_PostProcess":
        return operator.inputs[:2]
    is_last = operator.outputs[0] in graph.outputs or any(
        later.inputs[0] == operator.outputs[0] for later in graph.operators[-1:]
    )
    hides = builtin in (BUILTIN.SOFTMAX, BUILTIN.ARG_MAX) or (
        builtin == BUILTIN.LOGISTIC and is_last
    )
    return operator.inputs[:1] if hides else []


def with_logits(content):
    """The model with those tensors as further outputs."""
    model = tflite_writer.parse(content)
    graph = model.subgraphs[0]
    hidden = [
        index
        for operator in graph.operators
        for index in hidden_by(operator, model.operatorCodes[operator.opcodeIndex], graph)
    ]
    if not hidden:
        return content
    graph.outputs = [*graph.outputs, *hidden]
    return tflite_writer.serialise(model)


def to_input(fractions, value_range, dtype):
    if value_range:
        low, high = value_range
        return (low + fractions * (high - low)).astype(dtype)
    limits = np.iinfo(dtype)
    return np.rint(limits.min + fractions * (limits.max - limits.min)).astype(dtype)


def make_inputs(content, value_range, picture_path, seed=0):
    """Two inputs: the picture, or a smooth signal for a model that takes none, and noise."""
    graph = tflite_writer.parse(content).subgraphs[0]
    tensor = graph.tensors[graph.inputs[0]]
    shape = tuple(tensor.shape)
    types = schema.TensorType
    dtype = {types.FLOAT32: np.float32, types.UINT8: np.uint8, types.INT8: np.int8}[tensor.type]
    if picture_path:
        picture = Image.open(picture_path).convert("RGB").resize(shape[2:0:-1], Image.BILINEAR)
        natural = np.zeros(shape)
        natural[0, :, :, :3] = np.asarray(picture) / 255
    else:
        time = np.linspace(0, 1, np.prod(shape))
        natural = (0.5 + 0.3 * np.sin(time.size * time**2 / 4) * np.cos(9 * time)).reshape(shape)
    noise = np.random.default_rng(seed).random(shape)
    return [to_input(fractions, value_range, dtype) for fractions in (natural, noise)]


def load(shared, name, seed=0):
    """A model's bytes with its logits exposed, and its two inputs."""
    value_range, picture = MODELS[name]
    content = with_logits((shared / "models" / f"{name}.tflite").read_bytes())
    picture_path = picture and shared / "images" / picture
    return content, make_inputs(content, value_range, picture_path, seed)


def litert(content, array, resolver, delegates=None):
    interpreter = Interpreter(
        model_content=content,
        experimental_op_resolver_type=resolver,
        experimental_delegates=delegates,
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]


def reference_outputs(content, array):
    """From the plainest kernels that can run the model. Only XNNPACK has MediaPipe's operators."""
    for resolver in OpResolverType.BUILTIN_REF, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES:
        try:
            return litert(content, array, resolver)
        except (RuntimeError, ValueError):
            pass
    return litert(content, array, OpResolverType.BUILTIN)


def output_steps(content):
    """One step of each output: 1 for integers, the scale of what a float is dequantised from, or 0.

    The result is None for a float model.
    """
    model = tflite_writer.parse(content)
    graph = model.subgraphs[0]
    bytes_types = (schema.TensorType.INT8, schema.TensorType.UINT8)
    if not any(tensor.type in bytes_types for tensor in graph.tensors):
        return None
    steps = {}
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        source = graph.tensors[operator.inputs[0]]
        dequantises = max(code.builtinCode, code.deprecatedBuiltinCode) == BUILTIN.DEQUANTIZE
        if dequantises and source.type in bytes_types:
            steps[operator.outputs[0]] = float(source.quantization.scale[0])
    floats = schema.TensorType.FLOAT32
    return [steps.get(i, 0) if graph.tensors[i].type == floats else 1 for i in graph.outputs]


def mean_error(actual, expected):
    return np.abs(actual.astype(np.float64) - expected).mean()


def check_outputs(content, array, actual):
    expected = reference_outputs(content, array)
    assert len(actual) == len(expected)
    steps = output_steps(content)
    if steps is None:
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            check_output(f"output {index}", *pair, TOLERANCE)
        return
    xnnpack = litert(content, array, OpResolverType.BUILTIN)
    rejects_constants = False
    for index, truth in enumerate(expected):
        assert (actual[index].shape, actual[index].dtype) == (truth.shape, truth.dtype), index
        least = steps[index] / 2 if steps[index] else TOLERANCE * np.abs(truth).max()
        bound = max(2 * mean_error(xnnpack[index], truth), least)
        error = mean_error(actual[index], truth)
        assert error <= bound, f"output {index}: a mean error of {error:.3g} is above {bound:.3g}"
        rejects_constants |= mean_error(np.median(truth), truth) > bound
    assert rejects_constants, "constant outputs would pass"


def saved_outputs(folder, result):
    count = len(json.loads(result.stdout)["outputs"])
    return [np.load(folder / "outputs" / f"{index}.npy") for index in range(count)]
