"""--draw, and the segments that it shows."""

import numpy as np
import pytest
from cli_support import MODEL, PICTURE, ask, echo_model, no_driver, refusal, save_array, save_model
from PIL import Image
from results_support import one_box_detector, pixels_of
from tflite_writer import Writer, options

GREY = 90


def draw(run, folder, model, size, *arguments):
    """The answer and the drawing for a grey picture."""
    Image.new("RGB", size, (GREY,) * 3).save(folder / "in.png")
    out = folder / "new" / "out.png"
    answer = ask(run, "run", *model, "--input", folder / "in.png", "--draw", out, *arguments)
    assert answer["drawing"] == str(out)
    assert list(out.parent.iterdir()) == [out]
    return answer, pixels_of(out)


def ink(drawing):
    """Where the letters are."""
    return (drawing == 0).all(axis=2) | (drawing == 255).all(axis=2)


@pytest.mark.parametrize(
    ("flags", "box"), [([], [100, 75, 300, 225]), (["--letterbox"], [100, 50, 300, 250])]
)
def test_a_box_is_drawn_where_it_was_found_with_its_label_above(run, tmp_path, flags, box):
    answer, drawing = draw(run, tmp_path, one_box_detector(tmp_path), (400, 300), *flags)
    assert answer["detections"] == [{"class": 1, "label": None, "score": 0.5, "box": box}]
    left, top, right, bottom = box
    outline = np.zeros((300, 400), bool)
    outline[top:bottom, left:right] = True
    outline[top + 1 : bottom - 1, left + 1 : right - 1] = False
    np.testing.assert_array_equal((drawing != GREY).any(axis=2)[top:], outline[top:])
    assert ink(drawing)[top - 12 : top, left:].sum() == ink(drawing).sum() > 50


@pytest.mark.parametrize(("size", "drawn"), [((2000, 1500), (2000, 1500)), ((8, 6), (96, 72))])
def test_letters_suit_the_pictures_size(run, tmp_path, size, drawn):
    _, drawing = draw(run, tmp_path, one_box_detector(tmp_path), size)
    assert drawing.shape[1::-1] == drawn
    assert ink(drawing).any(axis=1).sum() >= max(7, drawn[1] / 40)


def test_a_label_beyond_the_font_is_spelt_plainly_or_numbered(run, tmp_path):
    def drawn(label):
        (tmp_path / "names").write_text(f"first\n{label}\n", encoding="utf-8")
        flags = ["--labels", tmp_path / "names"]
        return draw(run, tmp_path, one_box_detector(tmp_path), (200, 100), *flags)[1].tobytes()

    assert drawn("Łódź café") == drawn("Lodz cafe") != drawn("猫") == drawn("class 1")
    assert drawn("long" * 500) == drawn("long" * 8)


def test_the_name_may_ask_for_a_jpeg(run, tmp_path):
    ask(run, "run", *one_box_detector(tmp_path), "--input", PICTURE, "--draw", tmp_path / "a.JPG")
    assert Image.open(tmp_path / "a.JPG").format == "JPEG"


def stripes(folder, *colours):
    """A wide picture of equal upright stripes."""
    pixels = np.array([colours] * 40, np.uint8).repeat(360 // len(colours), axis=1).repeat(3, 0)
    Image.fromarray(pixels).save(folder / "in.png")
    return pixels


def segment(run, folder, model, *arguments):
    files = ["--input", folder / "in.png", "--draw", folder / "out.png"]
    found = ask(run, "run", model, *files, *arguments)["segments"]
    return {(e["class"], e["label"]): e["share"] for e in found}, pixels_of(folder / "out.png")


def test_the_strongest_channel_colours_each_pixel_but_the_background(run, tmp_path):
    pixels = stripes(tmp_path, (200, 0, 0), (0, 200, 0), (0, 0, 200), (0, 0, 200))
    model = echo_model(tmp_path, [1, 24, 24, 3])
    (tmp_path / "names").write_text("background\ngrass\nsky\n")
    shares, drawing = segment(run, tmp_path, model, "--labels", tmp_path / "names", "--letterbox")
    assert shares == {(2, "sky"): 0.5, (0, "background"): 0.25, (1, "grass"): 0.25}
    below_legend = drawing[40:]
    np.testing.assert_array_equal(below_legend[:, :90], pixels[40:, :90])
    for part in [slice(90, 180), slice(180, 360)]:
        assert len(np.unique(below_legend[:, part].reshape(-1, 3), axis=0)) == 1
        assert (below_legend[:, part] != pixels[40:, part]).any(axis=2).all()
    assert all(ink(drawing)[row : row + 12].sum() > 30 for row in [0, 12, 24])

    (tmp_path / "names").write_text("road\ngrass\nsky\n")
    _, drawing = segment(run, tmp_path, model, "--labels", tmp_path / "names")
    assert (drawing != pixels).any(axis=2).all()


@pytest.mark.parametrize("ends", ["0,1", "-9,9"])
def test_one_channel_is_a_mask_of_probabilities_or_of_logits(run, tmp_path, ends):
    pixels = stripes(tmp_path, (0,) * 3, (120,) * 3, (135,) * 3, (120,) * 3)
    (tmp_path / "names").write_text("person\n")
    model = echo_model(tmp_path, [1, 24, 24, 1])
    shares, drawing = segment(
        run, tmp_path, model, f"--range={ends}", "--labels", tmp_path / "names"
    )
    assert shares == {(0, None): 0.75, (1, "person"): 0.25}
    assert np.flatnonzero((drawing != pixels).any(axis=2)[-1]).tolist() == list(range(180, 270))


def test_a_map_of_class_numbers_is_drawn_as_its_scores_would_be(run, tmp_path):
    stripes(tmp_path, (200, 0, 0), (0, 200, 0), (0, 0, 200))
    expected = segment(run, tmp_path, echo_model(tmp_path, [1, 24, 24, 3]))
    writer = Writer()
    operands = [writer.input([1, 24, 24, 3]), writer.constant(3, dtype=np.int32)]
    settings = options("ArgMax", output_type=2)
    writer.output(writer.operator("ARG_MAX", operands, settings, shape=[1, 24, 24], dtype=np.int32))
    shares, drawing = segment(run, tmp_path, save_model(tmp_path, writer))
    assert shares == expected[0] == {(index, None): 0.3333 for index in range(3)}
    np.testing.assert_array_equal(drawing, expected[1])


def test_deeplab_finds_the_cat(run, shared, tmp_path):
    model, labels = shared / "models/deeplabv3_257_f32.tflite", shared / "labels/voc.txt"
    (tmp_path / "in.png").symlink_to(shared / "images" / "chelsea.png")
    shares, drawing = segment(run, tmp_path, model, "--labels", labels)
    assert shares[8, "cat"] > 0.7
    changed = (drawing != pixels_of(tmp_path / "in.png")).any(axis=2)
    assert changed[150, 200]
    assert not changed[150, 440]


def test_what_cannot_be_drawn_is_refused_before_a_device_is_needed(run, tmp_path):
    environment, out = no_driver(tmp_path), tmp_path / "out.png"
    array = save_array(tmp_path, np.zeros((64, 64, 3), np.float32))
    for model, file, expected in [
        ([MODEL], PICTURE, "has nothing to draw"),
        (one_box_detector(tmp_path), array, "needs a picture"),
    ]:
        assert expected in refusal(
            run, "run", *model, "--input", file, "--draw", out, env=environment
        )
    assert not out.exists()


def test_a_drawing_never_replaces_what_was_read(run, tmp_path):
    (tmp_path / "in.png").write_bytes(PICTURE.read_bytes())
    command = ["run", *one_box_detector(tmp_path), "--input", tmp_path / "in.png", "--draw"]
    for path in ["./in.png", "new/../in.png", "net.weights"]:
        assert "would overwrite" in refusal(run, *command, f"{tmp_path}/{path}")
    assert "takes a file" in refusal(run, *command, tmp_path)
    assert "cannot write" in refusal(run, *command, tmp_path / "in.png" / "out.png")
    assert (tmp_path / "in.png").read_bytes() == PICTURE.read_bytes()
