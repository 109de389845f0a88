"""Models that between them use every layer and operation. Each gives its inputs and outputs."""

import keras
import numpy as np
from keras import layers, ops


def convolutions():
    x = keras.Input((9, 10, 4))
    y = layers.Conv2D(8, (3, 2), padding="same", groups=2, dilation_rate=2)(x)
    y = layers.DepthwiseConv2D(3, strides=2, depth_multiplier=2, activation="relu")(y)
    y = layers.Conv2DTranspose(4, 3, strides=2, padding="same")(y)
    y = layers.SeparableConv2D(4, 3, padding="same", depth_multiplier=2)(y)
    y = layers.AveragePooling2D(3, strides=2, padding="same")(y)
    return x, layers.GlobalAveragePooling2D()(y)


def transposed_convolutions():
    x = keras.Input((3, 4, 4))
    options = [
        {"kernel_size": 2, "strides": 3},
        {"kernel_size": 3, "strides": 2, "output_padding": 1},
        {"kernel_size": (4, 3), "strides": 2, "padding": "same"},
        {"kernel_size": 3, "strides": (2, 3), "padding": "same", "output_padding": (0, 1)},
        {"kernel_size": 2, "dilation_rate": 2, "padding": "same"},
    ]
    return x, [layers.Conv2DTranspose(4, **each)(x) for each in options]


def sequences():
    x = keras.Input((12,), dtype="int32")
    y = layers.Embedding(20, 4, embeddings_regularizer="l2")(x)
    y = layers.Conv1D(4, 3, padding="causal", dilation_rate=2, kernel_regularizer="l1")(y)
    y = layers.LayerNormalization()(y)
    y = layers.Dense(4, bias_regularizer=keras.regularizers.L1L2(0.02, 0.03))(y)
    return x, layers.GlobalMaxPooling1D()(layers.MaxPooling1D(3, 2, "same")(y))


def more_sequences():
    x = keras.Input((10, 4))
    y = layers.SeparableConv1D(4, 3, strides=2, padding="same")(x)
    y = layers.ZeroPadding1D((1, 2))(layers.UpSampling1D(3)(y))
    y = layers.DepthwiseConv1D(3, depth_multiplier=2)(layers.Cropping1D((2, 0))(y))
    y = layers.Conv1DTranspose(4, 3, strides=2, output_padding=1)(layers.AveragePooling1D(2)(y))
    y = layers.GlobalAveragePooling1D(keepdims=True)(y)
    return x, layers.RepeatVector(3)(layers.Flatten()(y))


def moving_data():
    x = keras.Input((5, 6, 3))
    y = layers.Rescaling([0.5, 2.0, 1.5], offset=-1)(x)
    y = layers.Normalization(mean=[1.0, 2.0, 3.0], variance=[4.0, 1.0, 0.25])(y)
    y = layers.ZeroPadding2D(((1, 0), (2, 1)))(layers.Dense(4)(y))
    y = layers.UpSampling2D((2, 3), interpolation="bilinear")(y)
    y = layers.MaxPooling2D()(layers.Cropping2D(((2, 1), (6, 3)))(y))
    y = layers.Permute((2, 3, 1))(layers.UpSampling2D((1, 3))(y))
    pooled = layers.GlobalMaxPooling2D(keepdims=True)(y)
    return x, [layers.Identity()(layers.Reshape((-1, 8))(y)), pooled]


def channels_first():
    x, first = keras.Input((4, 6, 5)), {"data_format": "channels_first"}
    y = layers.Conv2D(4, 3, padding="same", activation="softmax", use_bias=False, **first)(x)
    y = layers.ZeroPadding2D((1, 2), **first)(layers.BatchNormalization(axis=1)(y))
    y = layers.Conv2DTranspose(3, (2, 3), strides=2, **first)(layers.MaxPooling2D(**first)(y))
    return x, [layers.Flatten(**first)(y), layers.GlobalAveragePooling2D(**first)(y)]


def normalisations():
    x = keras.Input((3, 4, 8))
    y = layers.Dense(8, use_bias=False)(x)
    kinds = [
        layers.BatchNormalization(center=False, momentum=0.5),
        layers.BatchNormalization(scale=False, axis=2, epsilon=0.1),
        layers.BatchNormalization(trainable=False),
        layers.LayerNormalization(axis=(1, 3), scale=False),
        layers.LayerNormalization(axis=1, center=False, epsilon=0.1),
    ]
    return x, [each(y) for each in kinds]


def merges():
    x = keras.Input((3, 4))
    a, b = layers.Dense(4)(x), layers.Dense(4)(x)
    row = layers.Dense(4)(layers.Flatten()(x))
    joined = [
        layers.Add()([a, row, b]),
        layers.Subtract()([a, b]),
        layers.Add()([a, ops.convert_to_tensor(np.arange(12, dtype="f").reshape(1, 3, 4))]),
        layers.Multiply()([row, a]),
        layers.Average()([a, b, x]),
        layers.Maximum()([a, b]),
        layers.Minimum()([a, b]),
    ]
    dots = [layers.Dot(-1)([a, b]), layers.Dot((2, 1), normalize=True)([a, row])]
    return x, [layers.Concatenate(axis=1)(joined), *dots, layers.Dot(1)([row, row])]


def shared_and_nested():
    norm = [layers.Dense(8, use_bias=False), layers.BatchNormalization(momentum=0.5), layers.ReLU()]
    tower = keras.Sequential(norm)
    fixed = keras.Sequential([layers.Dense(8), layers.BatchNormalization(), layers.Dropout(0.5)])
    x = {"right": keras.Input((8,), name="right"), "left": keras.Input((8,), name="left")}
    y = fixed(tower(x["left"]) - tower(x["right"]) * 0.5, training=False)
    return x, y


def activation_layers():
    x = keras.Input((3, 8))
    y = layers.Dense(8)(x) * 2
    kinds = [
        layers.ReLU(max_value=1.5),
        layers.ReLU(threshold=0.5),
        layers.ReLU(max_value=2, negative_slope=0.1, threshold=0.5),
        layers.LeakyReLU(),
        layers.PReLU(shared_axes=[1]),
        layers.ELU(0.5),
        layers.Softmax(axis=1),
        layers.Softmax(axis=(1, 2)),
        layers.Dense(8, activation=layers.LeakyReLU(0.1)),
    ]
    if keras.config.backend() == "tensorflow":
        import tensorflow as tf

        kinds += map(layers.Activation, [tf.nn.relu, tf.nn.softmax, tf.nn.swish, tf.nn.leaky_relu])
    return x, [each(y) for each in kinds]


def activation_functions():
    from cleat.keras.activations import ACTIVATIONS

    x = keras.Input((8,))
    # The Activation layer has the wrong shape for a GLU.
    kinds = [ops.glu if name == "glu" else layers.Activation(name) for name in ACTIVATIONS]
    outputs = [each(layers.Dense(8)(x * 3)) for each in kinds]
    return x, layers.Concatenate()(outputs)


def operations():
    x = keras.Input((2, 2, 3))
    y = layers.Dense(3)(keras.applications.resnet50.preprocess_input(x * 50 + 110) / 60)
    a, b = ops.split(y, 2, axis=1)
    parts = [
        ops.mean(ops.square(1 - y), axis=(1, 2)),
        ops.sum(ops.where(y > 0.5, y, -ops.tanh(y)), axis=[1, 2]),
        ops.max(ops.squeeze(a * ops.stop_gradient(b), axis=1), axis=1),
        ops.transpose(ops.flip(ops.clip(y, -1, 1), axis=2), (0, 3, 1, 2))[:, :, 1, 0],
        ops.reshape(ops.exp(ops.minimum(y, 1)) / np.float32([1, 2, 3]), (-1, 12))[:, ::-4],
        ops.leaky_relu(ops.expand_dims(y, 1)[:, 0, ..., -1, None], 0.3)[:, 0, :, 0],
        ops.cast(ops.cast(x[:, 0, 0] * 4, "int32"), "float32"),
    ]
    return x, ops.concatenate(parts, axis=-1)


SAMPLE = [convolutions, sequences, shared_and_nested]
OTHERS = [
    transposed_convolutions,
    more_sequences,
    moving_data,
    channels_first,
    normalisations,
    merges,
    activation_layers,
    activation_functions,
    operations,
]
