"""Boxes from YOLO and SSD models, against NumPy, OpenCV and LiteRT."""

import cv2
import numpy as np
import pytest
from cli_support import ask, parse, save_array, save_model
from comparison.darknet_reference import logistic
from flatbuffers import flexbuffers
from PIL import Image
from results_support import assert_detections, darknet_model, yolo_fastest
from special_support import Network, litert_runs

ROWS, COLUMNS, CLASSES = 6, 9, 3
ANCHORS = np.array([[3, 2], [4, 5]])
# An input of twice the head's size tells anchors in pixels from anchors in cells.
HEAD = f"[maxpool] size=2 stride=2 [{{}}] num=2 anchors=3,2,4,5 classes={CLASSES} {{}}"


def overlap(a, b, power):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    union = np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared
    hull = np.maximum(a[2:], b[2:]) - np.minimum(a[:2], b[:2])
    gap = (a[:2] + a[2:] - b[:2] - b[2:]) / 2
    return shared / union - ((gap @ gap / (hull @ hull)) ** power if power else 0)


def decode(raw, kind, keys, power):
    """Every candidate sorted, then each compared with all that were kept."""
    ready, cells = "new_coords" in keys, np.array([COLUMNS, ROWS])
    stretch = 1.2 if "scale_x_y" in keys else 1
    candidates = []
    for row, column, anchor in np.ndindex(ROWS, COLUMNS, 2):
        values = raw[row, column].reshape(2, -1)[anchor].astype(np.float64)
        squashed = values if ready else logistic(values)
        centre = ([column, row] + squashed[:2] * stretch - (stretch - 1) / 2) / cells
        size = (2 * values[2:4]) ** 2 if ready else np.exp(values[2:4])
        size *= ANCHORS[anchor] / (cells if kind == "region" else 2 * cells)
        shares = (
            np.exp(values[5:]) / np.exp(values[5:]).sum() if "softmax" in keys else squashed[5:]
        )
        box = np.concatenate([centre - size / 2, centre + size / 2])
        if np.isfinite(box).all():
            candidates += [(c, s, box) for c, s in enumerate(squashed[4] * shares) if s >= 0.25]
    kept = []
    for one in sorted(candidates, key=lambda entry: -entry[1]):
        if all(other[0] != one[0] or overlap(other[2], one[2], power) <= 0.45 for other in kept):
            kept.append(one)
    assert len(kept) < len(candidates), "the case suppresses nothing"
    return [(c, s, np.clip(box, 0, 1) * np.tile(2 * cells, 2)) for c, s, box in kept]


def run_head(run, folder, raw, kind, keys="", *arguments):
    array = raw.repeat(2, 0).repeat(2, 1).astype(np.float32)
    model = darknet_model(folder, array.shape, HEAD.format(kind, keys))
    return run("cleat", "run", *model, "--input", save_array(folder, array), *arguments)


def raw_values(ready=False, rows=ROWS, columns=COLUMNS):
    values = np.random.default_rng(4).normal(0.3, 0.7, (rows, columns, 2 * (5 + CLASSES)))
    return (logistic(values) if ready else values).astype(np.float32)


@pytest.mark.parametrize(
    ("kind", "keys", "power"),
    [
        ("yolo", "", 0),
        ("yolo", "scale_x_y=1.2", 0),
        ("yolo", "scale_x_y=1.2 new_coords=1", 0),
        ("yolo", "nms_kind=greedynms", 0.6),
        ("yolo", "nms_kind=diounms beta_nms=0.8", 0.8),
        ("region", "softmax=1", 0),
        ("region", "", 0),
    ],
)
def test_a_head_is_decoded_and_suppressed(run, tmp_path, kind, keys, power):
    raw = raw_values("new_coords" in keys)
    found = parse(run_head(run, tmp_path, raw, kind, keys, "--json"))["detections"]
    assert_detections(found, decode(raw, kind, keys, power))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_what_rests_on_nan_or_has_no_end_is_left_out(run, tmp_path):
    raw = raw_values(rows=2 * ROWS, columns=2 * COLUMNS)
    raw[np.random.default_rng(5).random(raw.shape) < 0.05] = np.nan
    raw[::3, ::2, 2], raw[1::3, ::2, 3], raw[2::3, ::4, 11] = np.inf, 200, -np.inf
    layers = HEAD.format("yolo", "").replace("[maxpool] size=2 stride=2", "[activation]")
    model = darknet_model(tmp_path, raw.shape, layers)
    found = ask(run, "run", *model, "--input", save_array(tmp_path, raw))["detections"]
    cells = raw.reshape(-1, 5 + CLASSES)
    sound = ~np.isnan(cells[:, :2]).any(axis=1) & (abs(cells[:, 2:4]) < 100).all(axis=1)
    scores = logistic(cells[sound, 4:5]) * logistic(cells[sound, 5:])
    assert len(found) > 100
    for entry in found:
        left, top, right, bottom = entry["box"]
        assert 0 <= left < right <= 2 * COLUMNS
        assert 0 <= top < bottom <= 2 * ROWS
        assert np.nanmin(abs(scores[:, entry["class"]] - entry["score"])) < 1e-6


def test_a_threshold_of_0_gives_the_best_thousand_and_says_so(run, tmp_path):
    raw = raw_values(rows=100, columns=100)
    result = run_head(run, tmp_path, raw, "yolo", "", "--json", "--threshold", "0")
    found = parse(result)["detections"]
    assert len(found) == 1000
    assert "1000 best" in result.stderr
    best = parse(run_head(run, tmp_path, raw, "yolo", "", "--json", "--threshold", "0.68"))
    assert 10 < len(best["detections"]) < 1000
    assert best["detections"] == [entry for entry in found if entry["score"] >= 0.68]


def test_the_table_holds_what_the_json_does(run, tmp_path):
    (tmp_path / "names").write_text("ant\nbee\nwater boatman\n")
    command = [raw_values(), "yolo", "", "--labels", tmp_path / "names"]
    found = parse(run_head(run, tmp_path, *command, "--json"))["detections"]
    heading, *rows = run_head(run, tmp_path, *command).stdout.split("\n\n")[1].splitlines()
    assert heading.split() == ["class", "score", "left", "top", "right", "bottom", "label"]
    assert [row.split(maxsplit=6) for row in rows] == [
        [str(e["class"]), f"{e['score']:.4f}", *(f"{edge:.0f}" for edge in e["box"]), e["label"]]
        for e in found
    ]
    assert {entry["label"] for entry in found} == {"ant", "bee", "water boatman"}
    assert "Nothing has a score of 1" in run_head(run, tmp_path, *command, "--threshold=1").stdout


def test_a_names_file_is_cleaned_and_its_count_is_checked(run, tmp_path):
    def run_with(names, classes):
        (tmp_path / "names").write_bytes("\r\n".join([*names, "", ""]).encode())
        model = darknet_model(
            tmp_path, (1, 1, 5 + classes), f"[yolo] classes={classes} anchors=1,1"
        )
        array = save_array(tmp_path, np.ones([1, 1, 5 + classes], np.float32))
        command = ["run", *model, "--input", array, "--labels", tmp_path / "names", "--json"]
        result = run("cleat", *command)
        return {entry["label"] for entry in parse(result)["detections"]}, result.stderr

    found, notes = run_with(["ant", "water boatman"], 2)
    assert found == {"ant", "water boatman"}
    assert "labels" not in notes.replace(str(tmp_path), "")
    found, notes = run_with([f"name {line}" for line in range(80)], 1)
    assert found == {"name 0"}
    assert "has 80 labels, but the model has 1 class:" in notes


def test_a_darknet_classifier_gives_its_own_softmax(run, tmp_path):
    model = darknet_model(tmp_path, (1, 1, 3), "[softmax]")
    array = save_array(tmp_path, np.log([[[1, 6, 3]]], dtype=np.float32))
    top = ask(run, "run", *model, "--input", array)["top"]
    assert [entry["index"] for entry in top] == [1, 2, 0]
    assert [entry["score"] for entry in top] == pytest.approx([0.6, 0.3, 0.1])


# TensorFlow 1 gives boxes, classes, scores and the count. TensorFlow 2 gives the second order.
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1)])
def test_ssd_outputs_may_come_in_any_order(run, tmp_path, order):
    network = Network()
    inputs = [network.random.uniform(size=(1, 300, n)).astype(np.float32) ** 9 for n in [4, 8]]
    anchors = network.constant(network.random.uniform(0.3, 0.6, (300, 4)))
    operands = [*(network.input(array.shape) for array in inputs), anchors]
    settings = {"max_detections": 12, "max_classes_per_detection": 1, "num_classes": 7}
    settings |= {"nms_score_threshold": 0.3, "nms_iou_threshold": 0.7}
    settings |= {f"{side}_scale": 5.0 for side in "yxhw"}
    results = network.custom(
        "TFLite_Detection_PostProcess", operands, flexbuffers.Dumps(settings), [[]] * 4
    )
    network.output(*(results[role] for role in order))
    outputs = dict(zip(order, litert_runs(network.serialise(), [inputs])[0], strict=True))
    boxes, classes, scores = (outputs[role][0] for role in range(3))
    least = (scores[7] + scores[8]) / 2
    files = [f"--input={save_array(tmp_path, a, f'{i}.npy')}" for i, a in enumerate(inputs)]
    answer = ask(run, "run", save_model(tmp_path, network), *files, "--threshold", least)
    expected = list(zip(classes, scores, np.clip(boxes[:, [1, 0, 3, 2]], 0, 1), strict=True))
    assert_detections(answer["detections"], expected[:8], pixels=1e-5)


def opencv_detections(shared, pixels, letterbox):
    """OpenCV resizes, runs, decodes and suppresses. Its overlap has no term for the distance."""
    cfg, _, weights = yolo_fastest(shared)[:3]
    network = cv2.dnn.readNetFromDarknet(str(cfg), str(weights))
    size, side = np.array(pixels.shape[1::-1]), 320
    width, height = np.round(size * side / max(size)).astype(int) if letterbox else (side, side)
    x, y = (side - width) // 2, (side - height) // 2
    image = np.full((side, side, 3), 0.5, np.float32)
    image[y : y + height, x : x + width] = cv2.resize(np.float32(pixels) / 255, (width, height))
    network.setInput(image.transpose(2, 0, 1)[None].copy())
    rows = np.concatenate(network.forward(network.getUnconnectedOutLayersNames())).astype(float)
    corners = ((rows[:, :2] - rows[:, 2:4] / 2) * side - [x, y]) * size / [width, height]
    boxes = np.hstack([corners, rows[:, 2:4] * side * size / [width, height]])
    found = []
    for index, scores in enumerate(rows[:, 5:].T):
        for kept in cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0.25, 0.45):
            edges = np.clip([boxes[kept, :2], boxes[kept, :2] + boxes[kept, 2:]], 0, size)
            found.append((index, scores[kept], edges.ravel()))
    return sorted(found, key=lambda entry: -entry[1])


@pytest.mark.parametrize("letterbox", [False, True])
def test_yolo_fastest_finds_what_opencv_does(run, shared, tmp_path, letterbox):
    cfg, *rest = yolo_fastest(shared)
    (tmp_path / "net.cfg").write_text(cfg.read_text().replace("nms_kind=greedynms", ""))
    flags = ["--input", shared / "images", *["--letterbox"] * letterbox]
    for result in ask(run, "run", tmp_path / "net.cfg", *rest, *flags)["results"]:
        pixels = np.asarray(Image.open(result["file"]).convert("RGB"))
        expected = opencv_detections(shared, pixels, letterbox)
        # OpenCV's batch norm adds 1e-6 to a variance, where Darknet's adds 1e-5.
        assert_detections(result["detections"], expected, pixels=0.1, score=1e-3)


@pytest.mark.parametrize("name", ["yolo-fastest", "ssd"])
def test_real_detectors_find_the_person_the_cat_and_the_cup(run, shared, name):
    ssd = [shared / "models/ssd_mobilenet_v1_u8.tflite", "--labels", shared / "labels/coco.txt"]
    model = ssd if name == "ssd" else yolo_fastest(shared)
    results = ask(run, "run", *model, "--input", shared / "images")["results"]
    best = [result["detections"][0] for result in results[:3]]
    assert [entry["label"] for entry in best] == ["person", "cat", "cup"]
    assert best[2]["box"] == pytest.approx([170, 18, 415, 290], abs=30)
