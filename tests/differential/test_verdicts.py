"""The judge and the report can fail: each rule passes a result just inside it and no further."""

import os
import signal

import numpy as np
import pytest
from by_hand import grid
from checks import Outcome
from model_file import ModelFile
from report import summarise
from tflite_writer import Writer
from verdicts import Judge
from workers import CrashError, Worker

RAMP = np.arange(-50, 50)


def judge_of(dtype, operators=1, scale=0, **answers):
    writer = Writer()
    fields = {"dtype": dtype} | ({"quantization": grid(scale)} if scale else {})
    x = writer.input(RAMP.shape, **fields)
    for _ in range(operators):
        x = writer.operator("ABS", [x], **fields)
    writer.output(x)
    answers = {"reference": RAMP} | answers
    arrays = {kernels: [np.asarray(answer, dtype)] for kernels, answer in answers.items()}
    return Judge(ModelFile(writer.serialise()), arrays)


def passes(judge, result):
    return not judge.faults([np.asarray(result, judge.answers["reference"][0].dtype)])


def with_first(value, rest=RAMP):
    return [value, *rest[1:]]


def test_floats_are_within_a_thousandth_of_the_largest():
    judge = judge_of(np.float32)
    assert passes(judge, RAMP + 0.049)
    assert not passes(judge, with_first(-50.051))
    assert not passes(judge, RAMP[None])
    assert judge.faults([RAMP.astype(np.float64)])
    assert judge.faults([])


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_what_is_not_finite_stays_in_its_place(special):
    assert not passes(judge_of(np.float32), with_first(special))
    judge = judge_of(np.float32, reference=with_first(special))
    assert passes(judge, with_first(special))
    assert not passes(judge, with_first(special, RAMP + 1))
    assert not passes(judge, with_first(-np.inf))
    assert not passes(judge, RAMP)


def test_integers_are_exact_beyond_the_reach_of_doubles():
    judge = judge_of(np.int64, reference=RAMP + 2**60)
    assert passes(judge, RAMP + 2**60)
    assert not passes(judge, RAMP + 2**60 + 1)


def test_one_quantised_operator_is_within_a_step_whatever_xnnpack_does():
    judge = judge_of(np.int8, scale=0.1, xnnpack=with_first(-48))
    assert passes(judge, RAMP + 1)
    assert not passes(judge, with_first(-48))


def test_a_quantised_graph_is_within_half_a_step_or_twice_xnnpack():
    judge = judge_of(np.int8, 2, 0.1, xnnpack=RAMP)
    assert passes(judge, RAMP + (RAMP < 0))
    assert not passes(judge, RAMP + (RAMP < 1))
    judge = judge_of(np.int8, 2, 0.1, xnnpack=RAMP + 1)
    assert passes(judge, RAMP - 2)
    assert not passes(judge, RAMP - 2 - (RAMP == 0))


def test_where_tflite_disagrees_a_result_follows_one_side_throughout():
    judge = judge_of(np.float32, optimised=RAMP + 1)
    assert judge.dissenters == ["optimised"]
    assert passes(judge, RAMP)
    assert passes(judge, RAMP + 1)
    assert not passes(judge, RAMP + (RAMP < 0))


def test_outputs_that_a_constant_could_match_are_vacuous():
    assert not judge_of(np.float32).is_vacuous()
    assert judge_of(np.float32, reference=RAMP + 10**5).is_vacuous()
    assert judge_of(np.int32, reference=RAMP * 0 + 7).is_vacuous()
    assert judge_of(np.int8, scale=0.1, reference=RAMP % 3).is_vacuous()
    assert judge_of(np.int8, 2, 0.1, reference=with_first(40, RAMP * 0)).is_vacuous()


def outcomes(count, **findings):
    return [Outcome(0, kinds=["ADD"], **findings)] * count


@pytest.mark.parametrize(
    ("graphs", "documented", "passed"),
    [
        (outcomes(95) + outcomes(5, refused=["ADD"]), {"ADD"}, True),
        (outcomes(94) + outcomes(3, refused=["ADD"]) + outcomes(3, left=["ADD"]), {"ADD"}, False),
        (outcomes(99) + outcomes(1, wrong=["output 0"]), {"ADD"}, False),
        (outcomes(99) + outcomes(1, crashed=["SIGSEGV"]), {"ADD"}, False),
        (outcomes(100), {"ADD", "SUB"}, False),
    ],
)
def test_a_long_run_must_be_right_complete_and_on_the_device(graphs, documented, passed):
    assert summarise(graphs, documented, is_sample=False)[1] == passed


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_outlives_a_crash():
    worker = Worker()
    with pytest.raises(CrashError, match="SIGKILL"):
        worker.call(die)
    assert worker.call(abs, -3) == 3
    worker.stop()
