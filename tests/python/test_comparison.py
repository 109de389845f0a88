"""The parts of bench/compare: its networks, its judging, its summaries and its chart."""

import math
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from comparison.cases import Case, network_case, product_case
from comparison.chart import bars_of, chart
from comparison.errors import Unavailable
from comparison.layers import compute, run_layers
from comparison.litert import Invocation, plainest_interpreter
from comparison.markdown import document
from comparison.processes import isolated
from comparison.sections.training import judge
from comparison.tables import Figure, Row, Table, Target
from comparison.training.turn import Outcome
from comparison.turns import Loaded, time_turn

# Launches kernels through Cleat, as a peer would through its own code.
COUNTING = """
import ctypes, sys
from comparison.errors import Unavailable
from comparison.turns import Loaded, count_launches

cleat, context, rate = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), ctypes.c_double()
assert cleat.cleat_context_create(None, ctypes.byref(context)) == 0
cleat.cleat_context_device.restype = ctypes.POINTER(ctypes.c_char_p)
name = cleat.cleat_context_device(context)[8 // ctypes.sizeof(ctypes.c_char_p)].decode()
launching = Loaded("1", lambda: cleat.cleat_context_measure_peak(context, None, ctypes.byref(rate)))
for loaded, device in (launching, name), (launching, "other"), (Loaded("1", list), name):
    try:
        print(count_launches(loaded, sys.argv[2], device))
    except Unavailable as reason:
        print(reason)
"""


# The published counts, less one for each channel of a batch norm, whose two become one bias.
@pytest.mark.parametrize(
    ("name", "parameters"), [("resnet18", 11689512 - 4800), ("mobilenet_v2", 3504872 - 17056)]
)
def test_a_generated_network_is_the_published_one_and_litert_agrees(tmp_path, name, parameters):
    case = network_case(name, (2, 64, 96), tmp_path)
    weighted = [layer for layer in case.layers if hasattr(layer, "weights")]
    assert sum(layer.weights.size + layer.bias.size for layer in weighted) == parameters
    (logits,) = Invocation(plainest_interpreter(case.model), case.inputs)()
    assert case.judge([logits])[0] < 1e-4
    assert not case.judge([logits[::-1]])[1], "the two images' logits are alike"

    def compute_and_check_spread(layer, *operands):
        result = compute(layer, *operands)
        assert 0.3 < result.std() < 3
        return result

    run_layers(case.layers, case.inputs[0], compute_and_check_spread)


@pytest.mark.parametrize("outputs", [[[0, 0, 0]], [[0, 1, math.nan]], [[0, 1]], [[2, 1, 0]], []])
def test_a_flat_broken_or_missing_output_is_wrong_even_if_its_mean_error_is_small(outputs):
    case = Case("", [], [np.array([0, 1, 0])], mean_bounds=[0.5])
    assert case.judge([np.array([1, 1, 0])]) == (1, True)
    assert not case.judge([np.array(output) for output in outputs])[1]


def test_a_product_in_tf32_is_wrong():
    case = product_case(256)
    a, b = case.inputs
    assert case.judge([a @ b])[1]
    a, b = (((m.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32) for m in case.inputs)
    assert not case.judge([a @ b])[1]


def test_a_peer_that_is_right_only_at_first_is_wrong():
    expected = np.array([1.0, 2.0])
    answers = [expected]
    loaded = Loaded("1", lambda: [answers.pop() if answers else -expected])
    assert not time_turn(Case("", [], [expected]), loaded, 0).correct


@pytest.mark.parametrize(
    ("loss", "change", "right"),
    [(2.001, [3, 4.1], True), (2.01, [3, 4], False), (2, [4, 3], False), (math.nan, [3, 4], False)],
)
def test_a_training_step_is_right_only_if_its_loss_and_its_change_agree(loss, change, right):
    peer = Outcome(1, 1, 2, np.array([3, 4]), {})
    assert Outcome(1, 1, loss, np.array(change), {}).beside(peer).correct == right


@pytest.mark.parametrize(
    ("exact", "verdicts"), [([3, 4], [True, False]), ([4, 3], [False, True]), ([5, 0], [False] * 2)]
)
def test_double_precision_says_which_training_step_is_wrong(exact, verdicts):
    own, peer, third = (Outcome(1, 1, 2, np.array(each), {}) for each in ([3, 4], [4, 3], exact))
    assert [figure.correct for figure in judge([(own, peer)], lambda: third)] == verdicts
    assert all(figure.correct for figure in judge([(own, own)], pytest.fail))


def test_two_runtimes_that_leave_the_weights_alone_are_both_wrong():
    idle = Outcome(1, 1, 2, np.zeros(2), {})
    assert not idle.beside(idle).correct


def test_a_peer_that_crashes_is_only_unavailable():
    with pytest.raises(Unavailable, match="status 7"):
        isolated(os._exit, 7)


def test_only_launches_on_the_right_device_count_as_opencl(root, build_dir):
    counter = build_dir / "libcleat_launch_counter.so"
    if not counter.exists():
        pytest.skip("the OpenCL headers have no cl_layer.h")
    command = [sys.executable, "-c", COUNTING, build_dir / "libcleat.so", counter]
    environment = os.environ | {"OPENCL_LAYERS": str(counter), "PYTHONPATH": str(root / "bench")}
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert int(lines[0]) > 0
    assert "another device" in lines[1]
    assert "launched no OpenCL kernel" in lines[2]


def table_of(target, cost):
    rows = [
        Row("quick", Figure(1), Figure(8)),
        Row("slow", Figure(4), Figure(2)),
        Row("uncounted", Figure(100), Figure(1), counted=False),
        Row("wrong peer", Figure(1), Figure(100, correct=False)),
        Row("alone", Figure(1), None),
    ]
    return Table("A <title>", "peer", target, cost, rows=rows)


@pytest.mark.parametrize(
    ("target", "cost", "cells"),
    [
        (Target(mean=1.9), False, "2.00 | 0.500 (slow) | mean ≥ 1.9 | yes, with gaps"),
        (Target(mean=2.1), False, "2.00 | 0.500 (slow) | mean ≥ 2.1 | **no**"),
        (Target(1.9, 1), False, "2.00 | 0.500 (slow) | mean ≥ 1.9, worst ≥ 1 | **no**"),
        (Target(0.6, 2.5), True, "0.500 | 2.00 (slow) | mean ≤ 0.6, worst ≤ 2.5 | yes"),
        (Target(0.6, 1.5), True, "0.500 | 2.00 (slow) | mean ≤ 0.6, worst ≤ 1.5 | **no**"),
    ],
)
def test_the_summary_has_only_counted_rows_in_which_both_are_right(target, cost, cells):
    assert cells in document("", [table_of(target, cost)])


def test_the_chart_shows_speeds_whichever_way_round_the_ratio_is():
    tables = [table_of(Target(4), False), table_of(Target(0.25), True), Table("missing", "peer")]
    figures = [(bar.mean, bar.worst, bar.target) for bar in bars_of(tables)]
    assert figures == [pytest.approx((2, 0.5, 4))] * 2
    assert "".join(ElementTree.fromstring(chart("a & b", tables)).itertext()).count("<title>") == 2
