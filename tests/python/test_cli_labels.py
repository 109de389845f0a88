"""`cleat run` with --labels. Detectors and segmenters line theirs up as classifiers do."""

import numpy as np
import pytest
from cli_support import parse, run_on_scores

NAMES = ["tabby cat", "café", "2 birds"]
COCO = ["person", *[f"n{line}" for line in range(1, 79)], "toothbrush"]
UNUSED_IN_COCO = [12, 26, 29, 30, 45, 66, 68, 69, 71, 83]  # The data set counts from 1.


def label_classes(run, folder, content, class_count, classes):
    """The labels of up to five classes, and what was said about them."""
    (folder / "labels.txt").write_bytes(content)
    scores = np.zeros([1, class_count])
    scores[0, classes] = np.arange(len(classes), 0, -1)
    result = run_on_scores(run, folder, scores, "--labels", folder / "labels.txt", "--json")
    notes = "".join(line for line in result.stderr.splitlines() if "labels.txt" in line)
    return [entry["label"] for entry in parse(result)["top"][: len(classes)]], notes


def label_first_classes(run, folder, content, class_count=3):
    return label_classes(run, folder, content, class_count, [0, 1, 2])


def coco_with_gaps():
    names = iter(COCO)
    return ["n/a" if number in UNUSED_IN_COCO else next(names) for number in range(1, 91)]


@pytest.mark.parametrize(
    "content",
    [
        *[end.join(NAMES).encode() for end in ["\n", "\r\n", "\r", "\r\r\n", " \t\n ", "\n\n"]],
        *["\r\n".join([*NAMES, "", ""]).encode(code) for code in ["utf-8-sig", "utf-16"]],
        "\n".join(["\ufeff", *NAMES]).encode("utf-16-be"),
        "".join(f"{index}  {name}\n" for index, name in enumerate(NAMES)).encode(),
        "".join(f"{index}:{name}\n" for index, name in enumerate(NAMES)).encode(),
        "".join(f"\t{index} = {name}\n" for index, name in enumerate(NAMES)).encode(),
        ("# Mine\n\n" + "\t# a note\n; more\n".join(NAMES)).encode(),
    ],
)
def test_labels_read_the_same_however_they_were_saved(run, tmp_path, content):
    assert label_first_classes(run, tmp_path, content) == (NAMES, "")


def test_labels_keep_their_characters_in_other_encodings(run, tmp_path):
    names, notes = label_first_classes(run, tmp_path, "café\n€\nœuf".encode("cp1252"))
    assert names == ["café", "€", "œuf"]
    assert "Windows-1252" in notes
    assert label_first_classes(run, tmp_path, "猫\n🐈\nc".encode("utf-16"))[0] == ["猫", "🐈", "c"]


def test_a_blank_line_can_stand_for_a_class(run, tmp_path):
    assert label_first_classes(run, tmp_path, b"a\n\nc\n") == (["a", None, "c"], "")


@pytest.mark.parametrize(
    ("first", "label_count", "class_count", "expected", "certain"),
    [
        ("tench", 1000, 1001, [None, "tench", "n1"], True),
        ("background", 1001, 1000, ["n1", "n2", "n3"], True),
        ("background", 1000, 1001, ["background", "n1", "n2"], False),
        ("tench", 1001, 1000, ["tench", "n1", "n2"], False),
        ("cat", 2, 3, ["cat", "n1", None], False),
        ("cat", 20, 21, ["cat", "n1", "n2"], False),
        ("person", 80, 90, ["person", "n1", "n2"], False),
    ],
)
def test_a_different_number_of_labels_is_lined_up_or_warned_of(
    run, tmp_path, first, label_count, class_count, expected, certain
):
    content = "\n".join([first, *[f"n{line}" for line in range(1, label_count)]]).encode()
    names, notes = label_first_classes(run, tmp_path, content, class_count)
    assert names == expected
    assert f"{label_count} labels, but the model has {class_count} classes" in notes
    assert ("warning" not in notes) == certain


def test_labels_are_plain_text_on_the_terminal(run, tmp_path):
    names = ["\x1b[31mred\x07", 'a "b" \\ %s%n', "\x9b2J"]
    assert label_first_classes(run, tmp_path, "\n".join(names).encode())[0] == names
    text = run_on_scores(run, tmp_path, [[3, 2, 1]], "--labels", tmp_path / "labels.txt").stdout
    assert names[1] in text
    assert text.replace("\n", "").isprintable()


def test_json_escapes_what_a_terminal_would_obey(run, tmp_path):
    names = ["\x9b2J", "\u202egod", "\x7f\x1b"]
    assert label_first_classes(run, tmp_path, "\n".join(names).encode())[0] == names
    for flags in [[], ["--json"]]:
        shown = run_on_scores(run, tmp_path, [3, 2, 1], "--labels", tmp_path / "labels.txt", *flags)
        assert shown.stdout.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "names", [["#", ";", "a"], ["C#", "player #7", "#1"], ["0 m", "5 m", "9 m"]]
)
def test_names_that_look_like_comments_or_numbers_are_kept(run, tmp_path, names):
    assert label_first_classes(run, tmp_path, "\n".join(names).encode()) == (names, "")


def test_a_comment_is_not_mistaken_for_the_background(run, tmp_path):
    content = "\n".join(["# ImageNet", *[f"n{line}" for line in range(1000)]]).encode()
    assert label_first_classes(run, tmp_path, content, 1001)[0] == [None, "n0", "n1"]


def test_numbered_lines_may_leave_gaps(run, tmp_path):
    assert label_first_classes(run, tmp_path, b"0  a\n2  c\n") == (["a", None, "c"], "")


@pytest.mark.parametrize(
    ("names", "class_count", "classes", "expected"),
    [
        (COCO, 90, [0, 10, 11, 12, 89], ["person", "n10", None, "n11", "toothbrush"]),
        (COCO, 91, [0, 1, 12, 84, 90], [None, "person", None, "n73", "toothbrush"]),
        (coco_with_gaps(), 91, [0, 1, 13, 90], [None, "person", "n11", "toothbrush"]),
        (coco_with_gaps(), 80, [0, 11, 40, 61, 79], ["person", "n11", "n40", "n61", "toothbrush"]),
        (["???", *coco_with_gaps()], 80, [0, 24, 79], ["person", "n24", "toothbrush"]),
        (["???", *coco_with_gaps()], 90, [0, 12, 89], ["person", "n11", "toothbrush"]),
        (["aeroplane", *"bcdefghijklmnopqrst"], 21, [0, 1, 20], [None, "aeroplane", "t"]),
    ],
)
def test_a_data_set_in_another_numbering_is_lined_up(
    run, tmp_path, names, class_count, classes, expected
):
    found, notes = label_classes(run, tmp_path, "\n".join(names).encode(), class_count, classes)
    assert found == expected
    assert f"{len(names)} labels, but the model has {class_count} classes" in notes
    assert "warning" not in notes


def test_the_real_lists_of_coco_agree(run, tmp_path, shared):
    short, long = (shared / "labels" / name for name in ["coco80.txt", "coco.txt"])
    classes = [12, 43, 66, 69, 83]
    found, _ = label_classes(run, tmp_path, short.read_bytes(), 90, classes)
    expected = [long.read_text().splitlines()[index] for index in classes]
    assert [name.replace(" ", "") for name in found] == [n.replace(" ", "") for n in expected]
