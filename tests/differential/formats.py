"""The forms in which a model's numbers are stored, and TensorFlow's converter set up for each."""

import re

import numpy as np
import tensorflow as tf
import tflite_writer
from ai_edge_litert import schema_py_generated as schema
from draws import UnsuitableError, require
from model_file import ModelFile
from tensorflow.lite.python.convert import mlir_quantize
from tensorflow.lite.python.optimize.calibrator import Calibrator, add_intermediate_tensors

# Each with its share of the graphs that compute on real numbers.
QUANTISED = {"int8": 6, "uint8": 2, "int16x8": 1}
WEIGHTS_ONLY = {"float16": 2, "dynamic": 5, "sparse": 2}
PLAIN = {"float32": 9}


def convert(draws, converter, form, inputs):
    """Returns the model and its inputs, which come in as the arrays named x0, x1 and so on."""
    if form in ("float16", "dynamic", *QUANTISED):
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if form == "sparse":
        also_quantised = [tf.lite.Optimize.DEFAULT] * draws.chance(0.2)
        converter.optimizations = [tf.lite.Optimize.EXPERIMENTAL_SPARSITY, *also_quantised]
    if form in QUANTISED:
        calibrate(draws, converter, form, inputs)
    converter._experimental_disable_per_channel = form == "uint8" or draws.chance(0.2)
    try:
        content = converter.convert()
    except Exception as error:  # The converter has no one class for what it cannot do.
        raise UnsuitableError("the converter failed") from error
    if form == "uint8":
        content = unsigned(content)
    return with_inputs(content, inputs)


def quantise(content, inputs):
    """A float32 .tflite model in int8, by the last two stages of the converter."""
    model = ModelFile(content)
    require(not any(map(model.step, range(len(model.tensors)))))
    try:
        calibrated = Calibrator(add_intermediate_tensors(content)).calibrate(lambda: [inputs])
        content = mlir_quantize(calibrated, fully_quantize=True)
    except Exception as error:
        raise UnsuitableError("the converter failed") from error
    return with_inputs(content, inputs)


def with_inputs(content, inputs):
    model = ModelFile(content)
    numbers = [int(re.search(r"x(\d+)", model.name(tensor))[1]) for tensor in model.inputs]
    arrays = zip(model.inputs, (inputs[number] for number in numbers), strict=True)
    return content, [as_input(model, tensor, array) for tensor, array in arrays]


def calibrate(draws, converter, form, inputs):
    # A range that is too narrow makes results saturate.
    narrowing = np.float32(0.75 if draws.chance(0.2) else 1)
    sample = [np.asarray(x * narrowing) if x.dtype == np.float32 else x for x in inputs]
    converter.representative_dataset = lambda: [sample]
    boundaries = {"int8": [tf.int8, tf.int8, tf.uint8], "uint8": [tf.int8], "int16x8": [tf.int16]}
    boundary = tf.float32 if draws.chance(0.25) else draws.one_of(boundaries[form])
    converter.inference_input_type = converter.inference_output_type = boundary
    if form == "int16x8":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
            tf.lite.OpsSet.TFLITE_BUILTINS,
        ]


def unsigned(content):
    """The same model in uint8 throughout, as TensorFlow 1 wrote them."""
    model = tflite_writer.parse(content)
    buffers = set()
    for tensor in (tensor for graph in model.subgraphs for tensor in graph.tensors):
        if tensor.type == schema.TensorType.INT8 and tensor.quantization.scale is not None:
            tensor.type = schema.TensorType.UINT8
            tensor.quantization.zeroPoint = tensor.quantization.zeroPoint + 128
            buffers.add(tensor.buffer)
    for buffer in (model.buffers[index] for index in buffers):
        if buffer.data is not None:
            buffer.data = buffer.data ^ 0x80
    return tflite_writer.serialise(model)


def as_input(model, tensor, array):
    """The array in the tensor's type. Reals that the model will round are moved off the ties."""
    if array.dtype != np.float32:
        return array
    if model.step(tensor):
        limits = np.iinfo(model.dtype(tensor))
        steps = np.round(array / model.step(tensor)) + model.zero_point(tensor)
        return np.asarray(np.clip(steps, limits.min, limits.max), limits.dtype)
    for operator in model.operators:
        if operator.kind == "QUANTIZE" and tensor in operator.inputs:
            step = model.step(operator.outputs[0])
            near_tie = np.abs(array / step % 1 - 0.5) < 0.02
            array = np.asarray(array + near_tie * step / 10, np.float32)
    return array
