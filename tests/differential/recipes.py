"""Which model each seed stands for. Importing this imports TensorFlow."""

from functools import partial

import by_hand
import formats
import keras_models
import lacking
import numpy as np
from draws import require
from sketch import Sketch
from steps import FROM_SHAPES, STEPS

TRIES = 30  # To find operands for one step.
LACKING_SHARE = 5


def draw_form(g, weighted=True, quantisable=True):
    quantised = formats.QUANTISED if quantisable else {}
    return g.weighted(formats.PLAIN | quantised | (formats.WEIGHTS_ONLY if weighted else {}))


def grow(g, count):
    """Adds about `count` steps. Compressed weights need steps that have some."""
    shares = {
        name: step.share for name, step in STEPS.items() if step.quantisable or not g.quantised
    }
    if g.form in formats.WEIGHTS_ONLY:
        shares |= {name: 3 * step.share for name, step in STEPS.items() if step.weighted}
    for _ in range(count):
        any(g.attempt(STEPS[g.weighted(shares)].function) for _ in range(TRIES))


def from_step(name, g):
    """The step alone, or first in a graph."""
    step = STEPS[name]
    others = [dtype for dtype in step.dtypes if dtype != "float32"]
    is_real = "float32" in step.dtypes and (not others or g.chance(0.7))
    dtype = "float32" if is_real else g.one_of(others)
    form = draw_form(g, step.weighted, step.quantisable) if is_real else "float32"
    g.begin(form, dtype, g.between(2, 5) if name in FROM_SHAPES or g.chance(0.15) else None)
    require(any(g.attempt(step.function) for _ in range(TRIES)))
    if g.chance():
        grow(g, g.between(1, 5))
        if g.readable and g.chance(0.3):
            g.keep(g.one_of(g.readable))
    return form if is_real else dtype, *g.convert()


def with_lacking(g):
    g.begin("float32", "float32", None)
    require(any(g.attempt(STEPS["add"].function) for _ in range(TRIES)))
    for _ in range(g.between(1, 3)):
        require(any(g.attempt(g.one_of(lacking.STEPS)) for _ in range(TRIES)))
        grow(g, g.between(0, 1))
    return "lacking", *g.convert()


def from_keras(network, g):
    form = draw_form(g)
    require(form != "sparse")
    return f"keras {form}", *keras_models.convert(g, network, form)


def handmade(function, quantisable, g):
    content, inputs = by_hand.write(g, function)
    if quantisable and g.chance(0.4):
        return "by hand int8", *formats.quantise(content, inputs)
    return "by hand", content, inputs


def shuffled_deck():
    """Seeds deal from this in turn, so a long run meets every recipe."""
    deck = [(name, partial(from_step, name)) for name in STEPS for _ in range(STEPS[name].share)]
    deck += [("lacking", with_lacking)] * LACKING_SHARE
    deck += [(each.__name__, partial(from_keras, each)) for each in keras_models.NETWORKS] * 2
    deck += [(entry[0].__name__, partial(handmade, *entry)) for entry in by_hand.RECIPES]
    return [deck[index] for index in np.random.default_rng(0).permutation(len(deck))]


DECK = shuffled_deck()


def draw(seed, attempt):
    """Returns the recipe's name, the form, the model and its inputs."""
    name, recipe = DECK[seed % len(DECK)]
    return name, *recipe(Sketch(seed, attempt))
