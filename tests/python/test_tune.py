"""`cleat tune` and tuning files. The imitation driver makes chosen kernels slow or wrong."""

import json
import os
import re
import signal
import subprocess

import numpy as np
import pytest
from cli_support import ask, fake_driver, refusal, save_array, save_model
from oracle import check_against_litert
from tflite_support import Model

# In this family a depthwise layer has few candidates, and its default makes two pixels at once.
FAMILY = "midgard"
DEFAULT, DEFAULT_OPTION = "depthwise/2v4", "-DTILE_W=2"
LAYER = (
    "conv2d float32[1,9,9,8] constant float32[3,3,1,8] to float32[1,9,9,8] window 3x3 stride 1x1"
)


@pytest.fixture
def depthwise(tmp_path):
    model = Model()
    model.output(
        model.conv(
            [model.data(1, 9, 9, 8), model.weights(1, 3, 3, 8), model.weights(8)], depthwise=True
        )
    )
    return save_model(tmp_path, model)


@pytest.fixture
def tuning(tmp_path):
    return tmp_path / "tuning.txt"


@pytest.fixture
def env(build_dir, tuning):
    return fake_driver(build_dir, CLEAT_FAMILY=FAMILY, CLEAT_TUNING_FILE=str(tuning))


@pytest.fixture
def variant(run, depthwise, env, tmp_path):
    """Runs the model, checks its result, and gives the variant used and the notes."""

    def run_once(**more):
        array = np.random.default_rng(0).normal(size=(1, 9, 9, 8)).astype(np.float32)
        content = depthwise.read_bytes()
        result = check_against_litert(run, tmp_path, content, [array], "--profile", env=env | more)
        return json.loads(result.stdout)["layers"][0]["variant"], result.stderr

    return run_once


@pytest.fixture
def heading(run, env):
    device = ask(run, "devices", env=env)["devices"][0]
    return f"[{device['name']}; driver {device['driver_version']}; family {FAMILY}]"


def tune(run, model, env, **more):
    return ask(run, "tune", model, "--seconds", 600, env=env | more)


def interrupt_tuning(build_dir, model, env, at):
    """Presses Ctrl-C once the log has shown the text `at`."""
    settings = os.environ | env | {"CLEAT_LOG": "info"}
    command = [build_dir / "cleat", "tune", model, "--seconds", "600", "--json"]
    with subprocess.Popen(
        command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if at in line)
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate()[0])
    assert process.returncode == 0
    return found


def test_a_faster_candidate_is_kept_and_used(run, depthwise, env, tuning, variant, heading):
    other_device = "[Mali-T628; driver 1.1; family midgard]\nsomething = else  # Keep this.\n"
    tuning.write_text(f"cleat tuning 1\n{other_device}")
    assert variant()[0] == DEFAULT
    found = tune(run, depthwise, env, FAKECL_SLOW_KERNELS=DEFAULT_OPTION)
    assert (found["layers"], found["improved"], found["rejected"]) == (1, 1, 0)
    assert (found["complete"], found["file"]) == (True, str(tuning))
    assert found["after_ms"] < found["before_ms"]
    chosen = variant()[0]
    assert chosen != DEFAULT
    text = tuning.read_text()
    assert other_device in text
    assert f"{heading}\n{LAYER} = {chosen}" in text
    assert text.count(LAYER) == 1


def test_an_input_gives_the_shape_to_tune_for(run, depthwise, env, tuning, tmp_path):
    batch = save_array(tmp_path, np.zeros((2, 9, 5, 8), np.float32))
    ask(run, "tune", depthwise, "--input", batch, env=env | {"FAKECL_SLOW_KERNELS": DEFAULT_OPTION})
    assert "conv2d float32[2,9,5,8]" in tuning.read_text()
    assert LAYER not in tuning.read_text()


def test_a_wrong_candidate_is_rejected_however_fast(run, depthwise, env, tuning):
    found = tune(
        run, depthwise, env, FAKECL_SLOW_KERNELS=DEFAULT_OPTION, FAKECL_WRONG_KERNELS="-DTILE_W=8"
    )
    assert found["rejected"] == 1
    assert "depthwise/8v4" not in tuning.read_text()


def test_a_saved_choice_that_has_gone_wrong_is_replaced(run, depthwise, env, tuning, heading):
    tuning.write_text(f"cleat tuning 1\n{heading}\n{LAYER} = depthwise/8v4\n")
    assert tune(run, depthwise, env, FAKECL_WRONG_KERNELS="-DTILE_W=8")["rejected"] > 0
    assert "depthwise/8v4" not in tuning.read_text()


def test_the_fastest_work_group_size_is_found_and_used(run, depthwise, env, tuning, tmp_path):
    tune(run, depthwise, env, FAKECL_FAST_GROUP="16")
    assert tuning.read_text().endswith(", group 16\n")
    array = save_array(tmp_path, np.zeros((1, 9, 9, 8), np.float32))
    recording = env | {"FAKECL_RECORD": "1", "CLEAT_CACHE_DIR": str(tmp_path / "cache")}
    notes = run("cleat", "run", depthwise, "--input", array, env=recording).stderr
    assert re.findall(r'"group_size":(\d+)', notes)[0] == "16"


def test_shared_sums_get_other_work_groups_too(run, model, env, tmp_path):
    model.emit("SUM", [model.data(3, 200), model.ints([1])], "Reducer")
    path = save_model(tmp_path, model)
    notes = run("cleat", "tune", path, "--seconds", 600, env=env | {"CLEAT_LOG": "debug"}).stderr
    assert "rejected" not in notes
    assert set(re.findall(r"trial of shared/(\d+)x", notes)) == {"8", "16", "64"}


def test_clblast_is_chosen_where_it_wins_and_is_never_needed(run, build_dir, model, env, tmp_path):
    model.conv([model.data(1, 5, 5, 12), model.weights(10, 1, 1, 12), model.weights(10)])
    path = save_model(tmp_path, model)
    present = env | {"CLEAT_CLBLAST_LIBRARY": env["CLEAT_OPENCL_LIBRARY"]}

    def variant_used(settings):
        content = path.read_bytes()
        result = check_against_litert(
            run, tmp_path, content, model.arrays, "--profile", env=settings
        )
        assert "warning" not in result.stderr
        return json.loads(result.stdout)["layers"][0]["variant"]

    default = variant_used(present)
    assert default.startswith("register_tile/")
    settings = present | {"FAKECL_SLOW_KERNELS": "-DTILE_M="}
    interrupt_tuning(build_dir, path, settings, at="clblast/sgemm takes")
    assert variant_used(present) == "clblast/sgemm"
    assert variant_used(env | {"CLEAT_CLBLAST_LIBRARY": str(tmp_path / "missing.so")}) == default


def test_interrupting_keeps_what_was_found(build_dir, depthwise, env, tuning):
    settings = env | {"FAKECL_SLOW_KERNELS": DEFAULT_OPTION}
    found = interrupt_tuning(build_dir, depthwise, settings, at="of the time of")
    assert (found["interrupted"], found["complete"]) == (True, False)
    assert LAYER in tuning.read_text()


@pytest.mark.parametrize(
    "text",
    [
        "cleat tuning 1\n{heading}\n{layer} = depthwise/8v4, group 16\n",
        "\ufeffcleat tuning 1\r\n\r\n# Mine.\r\n  {heading}\r\n\t{layer}=depthwise/8v4 # Best.",
        "cleat tuning 1\n{heading}\n{layer} = generic\n{layer} = depthwise/8v4\n",
        "# Our board.\ncleat tuning 1 # Now.\n{heading} # This.\n{layer}\xa0=\xa0depthwise/8v4",
        "cleat tuning 1\n{heading}\n\ufeffcleat tuning 1\n{heading}\n{layer} = depthwise/8v4",
    ],
)
def test_a_shipped_file_is_followed(tuning, heading, variant, text):
    tuning.write_bytes(text.format(heading=heading, layer=LAYER).encode())
    tuning.chmod(0o444)
    chosen, notes = variant()
    assert chosen == "depthwise/8v4"
    assert "tuning" not in notes


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("cleat tuning 1\n[another; driver 1; family midgard]\n{layer} = depthwise/8v4", None),
        ("cleat tuning 1\n{heading}\n{layer} = depthwise/3v4", None),
        ("cleat tuning 1\n{heading}\n{layer} = depthwise/8v4, group -1", "skipped"),
        ("cleat tuning 1\n{heading}\n{layer}", "skipped"),
        ("cleat tuning 1\n{heading}\n\x1b[32m{layer} = depthwise/8v4", "plain ASCII"),
        ("cleat tuning 1\n{layer} = depthwise/8v4", "no device's heading"),
        ("cleat tuning 2\n{heading}\n{layer} = depthwise/8v4", "later version"),
    ],
)
def test_what_does_not_apply_leaves_the_default(tuning, heading, variant, text, warning):
    tuning.write_text(text.format(heading=heading, layer=LAYER))
    chosen, notes = variant()
    assert chosen == DEFAULT
    assert warning in notes if warning else str(tuning) not in notes


def test_a_long_file_is_followed_and_its_warnings_are_few(tuning, heading, variant):
    others = "".join(f"layer {number} = generic\nnonsense\n" for number in range(100000))
    tuning.write_text(f"cleat tuning 1\n{heading}\n{LAYER} = depthwise/8v4\n{others}")
    chosen, notes = variant()
    assert chosen == "depthwise/8v4"
    assert notes.count("nonsense") == 10
    assert "99990 more lines" in notes


def test_a_file_that_cannot_take_the_results_stops_the_search(run, depthwise, env, tuning):
    tuning.write_text("cleat tuning 2\nnew things\n")
    assert "later version" in refusal(run, "tune", depthwise, env=env)
    assert tuning.read_text() == "cleat tuning 2\nnew things\n"
    inside_a_file = env | {"CLEAT_TUNING_FILE": str(tuning / "tuning.txt")}
    assert "CLEAT_TUNING_FILE" in refusal(run, "tune", depthwise, env=inside_a_file)
