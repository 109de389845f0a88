"""`cleat run`: its report, its outputs and its labels."""

import numpy as np
import pytest
from cli_support import (
    LABELS,
    MODEL,
    PICTURE,
    ask,
    echo_model,
    fake_driver,
    parse,
    refusal,
    run_on_scores,
    save_array,
)

RUN = ["run", MODEL, "--input", PICTURE]


def test_the_report_agrees_with_the_saved_output(run, tmp_path):
    answer = ask(run, *RUN, "--labels", LABELS, "--output", tmp_path / "new" / "folder")
    default = next(device for device in ask(run, "devices")["devices"] if device["default"])
    assert (answer["device"], answer["precision"]) == (default["name"], "f32")
    assert answer["load_ms"] > 0
    assert answer["median_ms"] == answer["first_run_ms"] > 0
    assert "layers" not in answer
    scores = np.load(tmp_path / "new" / "folder" / "0.npy")
    assert answer["outputs"][0]["shape"] == list(scores.shape)
    assert answer["outputs"][0]["dtype"] == scores.dtype.name
    names = LABELS.read_text().split()
    assert [(top["index"], top["label"], np.float32(top["score"])) for top in answer["top"]] == [
        (index, names[index], scores[0, index]) for index in np.argsort(-scores[0], stable=True)
    ]


def test_mobilenet_sees_an_egyptian_cat(run, shared):
    model = shared / "models" / "mobilenet_v1_025_224_f32.tflite"
    picture, labels = shared / "images" / "chelsea.png", shared / "labels" / "imagenet.txt"
    best = ask(run, "run", model, "--input", picture, "--labels", labels)["top"][0]
    assert (best["index"], best["label"]) == (286, "Egyptian cat")


@pytest.mark.parametrize(("repeat", "counted"), [(1, 1), (3, 4)])
def test_repeat_adds_one_uncounted_run(run, build_dir, tmp_path, repeat, counted):
    array = save_array(tmp_path, np.ones([1, 4], np.float32))
    command = ["run", echo_model(tmp_path, [1, 4]), "--input", array, "--repeat", repeat]

    def failing_launch(number):
        return fake_driver(build_dir, FAKECL_FAIL=f"clEnqueueNDRangeKernel=-58@{number}")

    assert ask(run, *command, env=failing_launch(counted + 1))["repeat"] == repeat
    refusal(run, *command, "--output", tmp_path / "out", env=failing_launch(counted), status=1)
    assert list((tmp_path / "out").iterdir()) == []


def test_profile_gives_each_layer_a_row(run):
    layers = ask(run, *RUN, "--profile", env={"CLEAT_FAMILY": "generic"})["layers"]
    assert any("conv2d" in layer["op"] for layer in layers)
    assert all(layer["name"] and layer["ms"] > 0 for layer in layers)
    text = run("cleat", *RUN, "--profile", env={"CLEAT_FAMILY": "generic"}).stdout
    assert "family generic" in text
    rows = [line.split() for line in text.splitlines() if "%" in line]
    assert all(layer["variant"] in row for layer, row in zip(layers, rows, strict=True))
    assert sum(float(row[-2].rstrip("%")) for row in rows) == pytest.approx(100, abs=len(rows) / 20)


def test_top_is_sorted_with_ties_in_order(run, tmp_path):
    top = parse(run_on_scores(run, tmp_path, [[[1, 7, -3, 7, 0, 2, 9]]], "--json"))["top"]
    assert [entry["index"] for entry in top] == [6, 1, 3, 5, 0]
    assert top[0] == {"index": 6, "label": None, "score": 9}


def test_scores_that_are_not_finite_are_null_and_noted(run, tmp_path):
    result = run_on_scores(run, tmp_path, [[np.nan, 1, np.inf, -np.inf]], "--json")
    top = [(entry["index"], entry["score"]) for entry in parse(result)["top"]]
    assert top == [(2, None), (1, 1), (3, None), (0, None)]
    assert "3 of the 4 values" in result.stderr


@pytest.mark.parametrize("shape", [[2, 3], [3, 1], [1, 1]])
def test_only_one_vector_of_scores_is_a_classifier(run, tmp_path, shape):
    result = run_on_scores(run, tmp_path, np.ones(shape), "--labels", LABELS, "--json")
    assert "top" not in parse(result)
    assert "--labels is not used" in result.stderr


@pytest.mark.parametrize(
    ("flag", "content", "expected"),
    [
        ("--labels", None, "cannot read"),
        ("--labels", b" \n\n", "has no labels"),
        ("--labels", b"", "has no labels"),
        ("--labels", b"\x89PNG\0\0", "is not text"),
        ("--output", b"", "Not a directory"),
    ],
)
def test_bad_files_are_refused_before_anything_is_compiled(
    run, build_dir, tmp_path, flag, content, expected
):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    env = fake_driver(build_dir, FAKECL_BUILD_FAILS="*", CLEAT_CACHE_DIR=str(tmp_path / "cache"))
    assert expected in refusal(run, *RUN, flag, tmp_path / "file", env=env)


def test_an_output_that_cannot_be_written_leaves_nothing_behind(run, tmp_path):
    (tmp_path / "0.npy").mkdir()
    assert "0.npy" in refusal(run, *RUN, "--output", tmp_path, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["0.npy"]
