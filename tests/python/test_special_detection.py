"""TFLite_Detection_PostProcess against LiteRT."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from special_support import (
    BAD_FILE,
    FAMILIES,
    HALF,
    Library,
    Network,
    check_under_oclgrind,
    grid,
    litert_runs,
)

USUAL = {
    "max_detections": 12,
    "max_classes_per_detection": 1,
    "num_classes": 7,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.25,
    "y_scale": 10.0,
    "x_scale": 8.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}
REGULAR = {"use_regular_nms": True}


@pytest.fixture(scope="module")
def library(build_dir):
    return Library(build_dir)


def detector(dtype=np.float32, anchors=300, columns=8, coordinates=4, settings=None, **changes):
    """A model and its inputs. An int8 model holds the same numbers as a uint8 one."""
    network = Network()

    def numbers(shape, scale, zero_point, top=256):
        levels = network.random.integers(0, top, shape)
        if dtype == np.float32:
            fractions = network.random.uniform(size=shape)
            return ((levels + fractions - zero_point) * scale).astype(dtype), {}
        shift = np.iinfo(dtype).min
        return (levels + shift).astype(dtype), grid(scale, zero_point + shift)

    # Few enough levels of score that they tie, in quantised models.
    inputs = [
        numbers((1, anchors, coordinates), 0.03, 140),
        numbers((1, anchors, columns), 1 / 32, 0, top=32),
    ]
    operands = [network.input(array.shape, dtype=dtype, **fields) for array, fields in inputs]
    places, fields = numbers((anchors, 4), 1 / 256, 0)
    operands.append(network.constant(places, dtype=dtype, **fields))
    settings = flexbuffers.Dumps(USUAL | changes) if settings is None else settings
    network.output(*network.custom("TFLite_Detection_PostProcess", operands, settings, [[]] * 4))
    return network.serialise(), [array for array, _ in inputs]


def check_detections(actual, expected, case):
    """LiteRT leaves the slots after the last detection unwritten. Cleat's hold zeros."""
    settings = USUAL | case
    slots, each = expected[2].shape[1], settings["max_classes_per_detection"]
    each = 1 if settings.get("use_regular_nms") else each
    slot = np.arange(slots)
    filled = (slot // each < expected[3][0]) & (slot % each < settings["num_classes"])
    assert [array.shape for array in actual] == [array.shape for array in expected]
    assert actual[3] == expected[3]
    assert (expected[3] > 1) == (settings["nms_score_threshold"] < 1 and slots > 0)
    for ours, theirs, tolerance in zip(actual, expected, [2e-6, 0, 0], strict=False):
        np.testing.assert_allclose(ours[0, filled], theirs[0, filled], rtol=0, atol=tolerance)
        assert not ours[0, ~filled].any()


CASES = [
    {},
    {"dtype": np.uint8, "coordinates": 6},
    {"max_detections": 400, "nms_iou_threshold": 0.1, "columns": 7},
    {"max_classes_per_detection": 3, "nms_iou_threshold": 1},
    {"max_classes_per_detection": 9, "anchors": 5},
    {"dtype": np.uint8, "max_classes_per_detection": 6, "num_classes": 40, "columns": 41},
    {"dtype": np.uint8, "max_classes_per_detection": 7},
    {"nms_score_threshold": 2},
    {"max_detections": 0},
    REGULAR,
    REGULAR | {"dtype": np.uint8, "detections_per_class": 3, "max_detections": 18},
    REGULAR | {"dtype": np.uint8, "max_detections": 500, "nms_score_threshold": 0.875},
    REGULAR | {"max_classes_per_detection": 2, "num_classes": 1, "columns": 2},
]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("case", CASES, ids=str)
def test_detections_match(library, case, family):
    content, inputs = detector(**case)
    expected = litert_runs(content, [inputs])[0]
    check_detections(library.runs(content, [inputs], family)[0], expected, case)


@pytest.mark.parametrize("family", FAMILIES)
def test_selection_may_be_cut_into_launches(library, family):
    content, inputs = detector(**REGULAR)
    actual = library.runs(content, [inputs], family, max_launch_work=1 << 14)[0]
    check_detections(actual, litert_runs(content, [inputs])[0], REGULAR)


def test_int8_gives_what_uint8_does(library):
    (signed, inputs), (unsigned, twins) = detector(np.int8), detector(np.uint8)
    check_detections(library.runs(signed, [inputs])[0], litert_runs(unsigned, [twins])[0], {})


def test_options_may_have_any_width_or_lie_apart(library):
    builder = flexbuffers.Builder()
    with builder.Map():
        for key, value in (USUAL | {"nms_score_threshold": -1}).items():
            builder.Key(key)
            (builder.IndirectInt if isinstance(value, int) else builder.IndirectFloat)(value)
        builder.Key("detections_per_class")
        builder.Null()
    content, inputs = detector(settings=builder.Finish())
    check_detections(library.runs(content, [inputs])[0], litert_runs(content, [inputs])[0], {})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"max_detections": -1}, "max_detections"),
        ({"max_detections": 1e30}, "max_detections"),
        ({"max_detections": "ten"}, "max_detections"),
        ({"max_classes_per_detection": 0}, "max_classes_per_detection"),
        ({"num_classes": 3}, "classes"),
        ({"num_classes": None}, "num_classes"),
        ({"nms_iou_threshold": 0}, "nms_iou_threshold"),
        ({"h_scale": 0}, "h_scale"),
        ({"coordinates": 3}, "boxes"),
        (REGULAR | {"detections_per_class": 0}, "detections_per_class"),
        ({"settings": b""}, "FlexBuffer"),
        ({"settings": flexbuffers.Dumps([1, 2])}, "FlexBuffer"),
    ],
)
def test_wrong_options_are_refused_by_name(library, changes, words):
    status, message = library.refusal(detector(**changes)[0])
    assert status == BAD_FILE and words in message, message


def test_damage_to_any_byte_of_the_options_is_survived(library):
    settings = bytes(flexbuffers.Dumps(USUAL))
    content = detector(anchors=4, settings=settings)[0]
    start, refused = content.index(settings), 0
    for place in range(start, start + len(settings)):
        for byte in (b"\x00", b"\x7f", b"\xff"):
            refused += bool(library.refusal(content[:place] + byte + content[place + 1 :]))
    assert len(settings) < refused < 3 * len(settings)


@pytest.mark.parametrize("case", [{"max_classes_per_detection": 2}, REGULAR], ids=str)
def test_kernels_are_clean_under_oclgrind(run, tmp_path, case):
    case = case | {"anchors": 70, "max_detections": 3, "num_classes": 2, "columns": 3}
    content, inputs = detector(**case)
    actual = check_under_oclgrind(run, tmp_path, content, inputs, "nvidia")
    check_detections(actual, litert_runs(content, [inputs])[0], case)


def test_half_precision_keeps_a_quantised_detector_exact(library):
    content, inputs = detector(np.uint8)
    actual = library.runs(content, [inputs], precision=HALF)[0]
    check_detections(actual, litert_runs(content, [inputs])[0], {})
