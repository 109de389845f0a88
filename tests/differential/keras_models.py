"""Small networks of Keras layers, as people write them."""

import formats
import keras
import numpy as np
import tensorflow as tf
from keras import layers

ACTIVATIONS = ["relu", "relu", "relu6", "silu", "gelu", "hard_silu", "elu", "tanh", "leaky_relu"]


def width(g):
    return g.one_of([6, 8, 12, 16, 20, 32, 40])


def activated(g, x):
    if g.chance(0.15):
        return layers.PReLU(shared_axes=list(range(1, len(x.shape) - 1)))(x)
    return layers.Activation(g.one_of(ACTIVATIONS))(x)


def conv_block(g, x, channels, window=3, strides=1, layer=layers.Conv2D):
    x = layer(channels, window, strides, "same", use_bias=g.chance())(x)
    return activated(g, layers.BatchNormalization()(x))


def with_scores(g, x):
    """The logits are an output too, since a softmax hides errors."""
    logits = layers.Dense(g.between(24, 40))(layers.Dropout(0.2)(x))
    return [logits, layers.Softmax()(logits)] if g.chance() else logits


def picture(g, multiple=1):
    return [*(multiple * size for size in g.pair(8 // multiple, 20 // multiple)), g.one_of([1, 3])]


def classifier(g, new_input):
    x = layers.Rescaling(0.5, 0.1)(new_input(picture(g)))
    x = conv_block(g, x, width(g), g.one_of([3, 5]), g.between(1, 2))
    x = g.one_of([layers.MaxPooling2D, layers.AveragePooling2D])(2, padding="same")(x)
    x = conv_block(g, x, width(g), layer=g.one_of([layers.Conv2D, layers.SeparableConv2D]))
    head = g.one_of([layers.Flatten, layers.GlobalAveragePooling2D, layers.GlobalMaxPooling2D])
    return with_scores(g, head()(x))


def inverted_residual(g, new_input):
    x = conv_block(g, layers.ZeroPadding2D(((0, 1), (0, 1)))(new_input(picture(g))), width(g))
    y = conv_block(g, x, 2 * x.shape[-1], 1)
    y = activated(g, layers.DepthwiseConv2D(3, padding="same", dilation_rate=g.between(1, 2))(y))
    gate = layers.Conv2D(8, 1, activation="relu")(layers.GlobalAveragePooling2D(keepdims=True)(y))
    gate = layers.Conv2D(y.shape[-1], 1, activation=g.one_of(["sigmoid", "hard_sigmoid"]))(gate)
    return layers.Add()([x, layers.Conv2D(x.shape[-1], 1)(layers.Multiply()([y, gate]))])


def u_net(g, new_input):
    skip = conv_block(g, new_input(picture(g, 2)), width(g))
    x = conv_block(g, layers.MaxPooling2D()(skip), width(g))
    if g.chance():
        x = conv_block(g, x, width(g), g.between(2, 4), 2, layers.Conv2DTranspose)
    else:
        x = layers.UpSampling2D(interpolation=g.one_of(["nearest", "bilinear"]))(x)
    x = layers.Cropping2D(1)(layers.Concatenate()([x, skip]))
    if g.chance(0.3):
        x = layers.GroupNormalization(2)(x)
    return layers.Conv2D(g.between(1, 4), 1, activation=g.one_of([None, "sigmoid"]))(x)


def transformer(g, new_input):
    size = width(g)
    x = layers.Embedding(50, size)(new_input([g.between(3, 12)], tokens=50))
    attention = layers.MultiHeadAttention(g.between(1, 3), g.one_of([4, 8]))
    x = layers.LayerNormalization()(x + attention(x, x, use_causal_mask=g.chance(0.3)))
    x = x + layers.Dense(size)(layers.Dense(2 * size, "gelu")(x))
    return with_scores(g, layers.GlobalAveragePooling1D()(x))


def sound(g, new_input):
    x = new_input([g.between(16, 40), g.between(1, 13)])
    x = layers.Conv1D(width(g), 3, padding="causal", dilation_rate=g.between(1, 3))(x)
    x = layers.MaxPooling1D()(activated(g, x))
    x = layers.SeparableConv1D(width(g), 3, activation="relu")(x)
    x = g.one_of([layers.UpSampling1D(), layers.Conv1DTranspose(8, 3, 2), layers.Permute((2, 1))])(
        x
    )
    return with_scores(g, layers.Flatten()(x))


def two_towers(g, new_input):
    size = width(g)
    towers = [activated(g, layers.Dense(size)(new_input([g.between(3, 60)]))) for _ in "ab"]
    merge = g.one_of([layers.Concatenate, layers.Average, layers.Maximum, layers.Subtract])
    return layers.UnitNormalization()(layers.Dense(32)(merge()(towers)))


def recurrent(g, new_input):
    """Unless it is unrolled, a recurrent layer of Keras 3 becomes a WHILE."""
    kind = g.one_of([layers.LSTM, layers.LSTM, layers.GRU, layers.SimpleRNN])
    layer = kind(width(g), return_sequences=g.chance(), unroll=g.chance(0.7))
    x = new_input([g.between(2, 4), g.between(3, 40)])
    return layers.Dense(24)(layers.Bidirectional(layer)(x) if g.chance(0.2) else layer(x))


NETWORKS = [classifier, inverted_residual, u_net, transformer, sound, two_towers, recurrent]


def as_if_trained(g, model):
    """Keras starts biases and statistics at 0 or 1, where a mistake in using them cannot show."""
    for weight in model.weights:
        if weight.name in ("gamma", "moving_variance"):
            weight.assign(g.uniform(weight.shape, 0.5, 1.5))
        elif weight.name in ("bias", "beta", "moving_mean", "alpha"):
            weight.assign(g.normal(weight.shape, 0.3))
        elif weight.name == "embeddings":
            weight.assign(g.normal(weight.shape))
        elif weight.name in ("kernel", "depthwise_kernel") and len(weight.shape) == 4:
            inputs = 1 if "depthwise" in weight.path else weight.shape[2]
            weight.assign(g.normal(weight.shape, (np.prod(weight.shape[:2]) * inputs) ** -0.5))


def convert(g, network, form):
    """Returns the model and its inputs. The batch is usually left open, as is Keras's default."""
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(g.between(0, 2**31))
    batch, is_open = g.between(1, 3), g.chance(0.6)
    inputs, arrays = [], []

    def new_input(shape, tokens=0):
        whole = [batch, *shape]
        arrays.append(g.integers(whole, 0, tokens - 1) if tokens else g.uniform(whole, -2, 2))
        name, dtype = f"x{len(inputs)}", arrays[-1].dtype.name
        inputs.append(keras.Input(shape, None if is_open else batch, dtype, name=name))
        return inputs[-1]

    outputs = network(g, new_input)
    model = keras.Model(inputs if len(inputs) > 1 else inputs[0], outputs)
    as_if_trained(g, model)
    return formats.convert(g, tf.lite.TFLiteConverter.from_keras_model(model), form, arrays)
