"""What counts as right. Each output is held to the rule for the operators that lead to it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from model_file import upstream

FLOAT_TOLERANCE = 1e-3  # Of the output's largest magnitude.
FEWEST_FOR_A_MEAN = 24  # With fewer elements, a mean error says more about luck than about kernels.


@dataclass
class Rule:
    name: str
    bound: float = 0.0
    of_mean: bool = False  # The bound is on the mean error, not the largest.

    def fault(self, actual, expected):
        """Says what is wrong, or returns None."""
        if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            return f"{actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
        if self.name == "exact":
            count = np.count_nonzero(actual != expected)
            return f"{count} of {actual.size} elements differ" if count else None
        actual, expected = widen(actual), widen(expected)
        finite = np.isfinite(expected)
        if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
            return "NaN or infinity is missing"
        if not np.isfinite(actual[finite]).all():
            return "NaN or infinity where a number belongs"
        errors = np.abs(actual[finite] - expected[finite])
        error = (np.mean if self.of_mean else np.max)(errors) if errors.size else 0
        if error > self.bound:
            measure = "mean" if self.of_mean else "largest"
            return f"the {measure} error is {error:.4g}, above {self.bound:.4g} ({self.name})"
        return None

    def is_vacuous(self, expected):
        """Whether some constant would pass. For a single number, that constant is zero."""
        numbers = expected[np.isfinite(expected)]
        if numbers.size == 0 or (self.of_mean and numbers.size < FEWEST_FOR_A_MEAN):
            return True
        if expected.size == 1:
            constant = 0
        elif self.name == "exact":
            constant = numbers[0]
        else:
            reals = widen(numbers)
            constant = np.median(reals) if self.of_mean else (reals.min() + reals.max()) / 2
        return self.fault(np.full_like(expected, constant), expected) is None


def widen(array):
    return array.astype(np.result_type(array, np.float64))


def rule_for(model, tensor, expected, xnnpack):
    """`xnnpack` is that delegate's result for the output, or None if it could not run."""
    operators = upstream(model.operators, [tensor])
    is_real = expected.dtype.kind in "fc"
    if not is_real and not model.step(tensor):
        return Rule("exact")
    finite = widen(expected[np.isfinite(expected)])
    if is_real and not any(rounds(model, operator) for operator in operators):
        return Rule("float", FLOAT_TOLERANCE * np.abs(finite).max(initial=0))
    step = step_of(model, tensor, operators)
    if step and sum(not is_boundary(model, operator) for operator in operators) <= 1:
        # Two neighbouring steps, as float32, can be slightly more than one step apart.
        return Rule("one step", step * (1 + FLOAT_TOLERANCE) if is_real else step)
    # A result that is left in float32 has the step that 8 bits would give it.
    step = step or (np.ptp(finite.real) / 255 if finite.size else 0)
    errors = np.zeros(1)
    if xnnpack is not None and xnnpack.shape == expected.shape:
        errors = np.nan_to_num(np.abs(widen(xnnpack) - widen(expected)), posinf=0)
    return Rule("twice XNNPACK's, or half a step", max(2 * errors.mean(), step / 2), of_mean=True)


def rounds(model, operator):
    """Whether an operator rounds to a grid: its results, or its input for int8 weights."""
    if any(map(model.step, operator.outputs)):
        return True
    only_widens = ("DEQUANTIZE", "EMBEDDING_LOOKUP", "TFLite_Detection_PostProcess")
    return operator.kind not in only_widens and any(map(model.step, operator.inputs))


def is_boundary(model, operator):
    """Whether an operator only changes the type of an input or an output of the model."""
    if operator.kind not in ("QUANTIZE", "DEQUANTIZE"):
        return False
    source, result = operator.inputs[0], operator.outputs[0]
    return source in model.inputs or result in model.outputs


def step_of(model, tensor, operators):
    """The distance between an output's possible values, or 0 if it has no grid."""
    if model.step(tensor):
        return 1
    return model.step(operators[-1].inputs[0]) if operators[-1].kind == "DEQUANTIZE" else 0


class Judge:
    """Holds results to TFLite's `answers`: each set of kernels' outputs, the reference's first.

    The rules for quantised results name the reference kernels. For the others, any of TFLite's
    kernels is as good as another, so where they disagree, a result must agree with one throughout.
    """

    def __init__(self, model, answers):
        self.answers, self.first = answers, next(iter(answers))
        xnnpack = answers.get("xnnpack", [None] * len(model.outputs))
        self.rules = {
            kernels: list(map(partial(rule_for, model), model.outputs, answer, xnnpack))
            for kernels, answer in answers.items()
        }
        is_plain = all(rule.name in ("float", "exact") for rule in self.rules[self.first])
        self.dissenters = [each for each in answers if is_plain and not self.agrees(each)]

    def against(self, kernels, outputs):
        expected = self.answers[kernels]
        if len(outputs) != len(expected):
            return [f"{len(outputs)} outputs, not {len(expected)}"]
        found = map(Rule.fault, self.rules[kernels], outputs, expected)
        return [f"output {index}: {fault}" for index, fault in enumerate(found) if fault]

    def agrees(self, kernels):
        return kernels in self.answers and not self.against(self.first, self.answers[kernels])

    def faults(self, outputs):
        if any(not self.against(kernels, outputs) for kernels in self.dissenters):
            return []
        return self.against(self.first, outputs)

    def is_vacuous(self):
        return any(
            any(map(Rule.is_vacuous, self.rules[kernels], self.answers[kernels]))
            for kernels in [self.first, *self.dissenters]
        )
