"""Many pictures for one load of the model: a folder, or frames from a pipe."""

import json
import os
import select
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cli_support import LABELS, MODEL, ask, echo_model, parse, refusal, save_model
from PIL import Image
from results_support import (
    assert_detections,
    one_box_detector,
    pixels_of,
    save_picture,
    yolo_fastest,
)
from special_support import grid
from tflite_writer import Writer, options

WIDTH, HEIGHT = 37, 22
FRAMES = ["--input", "-", "--frame", f"{WIDTH}x{HEIGHT}"]


def fill(folder, *names):
    """A folder of pictures that are each a pixel wider than the last."""
    folder.mkdir()
    for index, name in enumerate(names):
        save_picture(folder / name, 100 + index, 30, seed=index)
    return folder


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_each_picture_gets_the_result_that_it_would_alone(run, tmp_path):
    folder = fill(tmp_path / "my pictures", "é.png", "b.PNG", "a b.jpg", "no extension", "._b.png")
    (folder / "b.txt").write_text("BM is how a bitmap starts")
    os.mkfifo(folder / "pipe.png")
    fill(folder / "inner.png", "c.png")
    result = run("cleat", "run", MODEL, "--labels", LABELS, "--input", folder, "--json")
    results = parse(result)["results"]
    assert [Path(r["file"]).name for r in results] == ["a b.jpg", "b.PNG", "no extension", "é.png"]
    for entry in results:
        alone = ask(run, "run", MODEL, "--labels", LABELS, "--input", entry["file"])
        assert entry["top"] == alone["top"]
    assert "####] 4 of 4 pictures" in result.stderr
    assert "1 file" in result.stderr
    assert run("cleat", "run", MODEL, "--input", folder).stdout.count("class ") == 4


def test_a_bad_picture_is_reported_and_the_rest_go_on(run, tmp_path):
    folder = fill(tmp_path / "in", "a.png", "b.png", "e.png")
    (folder / "b.png").write_bytes((folder / "a.png").read_bytes()[:200])
    (folder / "c.webp").write_bytes(b"RIFF")
    (folder / "d.png").symlink_to("nowhere")
    result = run("cleat", "run", MODEL, "--input", folder, "--json", status=1)
    answer = parse(result)
    assert answer["error"] == "3 of the 5 pictures failed"
    assert ["top" in entry for entry in answer["results"]] == [True, False, False, False, True]
    for entry in answer["results"][1:4]:
        assert entry["file"] in entry["error"]
        assert entry["error"] in result.stderr


@pytest.mark.parametrize(
    ("names", "stems"), [(["a.png", "b.bmp"], ["a", "b"]), (["A.bmp", "a.png"], ["A.bmp", "a.png"])]
)
def test_each_picture_gets_files_of_its_own(run, tmp_path, names, stems):
    flags = ["--input", fill(tmp_path / "in", *names), "--output", tmp_path / "raw"]
    answer = ask(run, "run", *one_box_detector(tmp_path), *flags, "--draw", tmp_path / "out.png")
    assert files_under(tmp_path / "raw") == [f"{stem}/0.npy" for stem in stems]
    assert files_under(tmp_path / "out") == [f"{stem}.png" for stem in stems]
    for entry, stem, width in zip(answer["results"], stems, [100, 101], strict=True):
        assert entry["output"] == str(tmp_path / "raw" / stem)
        assert pixels_of(entry["drawing"]).shape[1] == entry["width"] == width
        assert entry["detections"][0]["box"][0] == width / 4


def test_drawings_never_replace_the_pictures(run, tmp_path):
    folder, store = fill(tmp_path / "in", "a.png"), fill(tmp_path / "store", "b.png")
    (folder / "b.png").symlink_to(store / "b.png")
    before = (store / "b.png").read_bytes()
    command = ["run", *one_box_detector(tmp_path), "--input", folder, "--draw"]
    for path in [f"{folder}/.", f"{folder}.png"]:
        assert "would overwrite" in refusal(run, *command, path)
    assert "would overwrite" in ask(run, *command, store, status=1)["results"][1]["error"]
    assert (store / "b.png").read_bytes() == before


def test_open_sizes_follow_each_picture(run, tmp_path):
    writer = Writer()
    image = writer.input([1, 1, 1, 3], shape_signature=[1, -1, -1, 3])
    writer.output(writer.operator("MUL", [image, writer.constant(1)], options("Mul")))
    folder = fill(tmp_path / "in", "a.png", "b.png")
    flags = ["--range=0,255", "--output", tmp_path, "--draw", tmp_path]
    for entry in ask(run, "run", save_model(tmp_path, writer), "--input", folder, *flags)[
        "results"
    ]:
        seen = np.load(Path(entry["output"]) / "0.npy")[0]
        np.testing.assert_allclose(seen, pixels_of(entry["file"]), atol=1e-3)
        assert len(entry["segments"]) == 3


def test_what_no_picture_could_mend_is_refused_once(run, tmp_path):
    assert "has no PNG" in refusal(run, "run", MODEL, "--input", fill(tmp_path / "empty"))
    flags = ["--input", fill(tmp_path / "in", "a.png")]
    assert "is a picture, but" in refusal(run, "run", echo_model(tmp_path, [1, 5]), *flags)
    assert "has 2 inputs" in refusal(run, "run", echo_model(tmp_path, [1], [1]), *flags)


@pytest.fixture
def start(build_dir):
    """Starts `cleat run` between pipes, and ends it with the test."""
    processes = []

    def start_process(*arguments):
        command = [build_dir / "cleat", "run", *arguments]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        processes.append(subprocess.Popen(command, bufsize=0, **pipes))
        return processes[-1]

    yield start_process
    for process in processes:
        with process:
            process.kill()


def feed(process, content, status=0):
    """The lines and the notes."""
    lines, notes = process.communicate(content, timeout=900)
    assert process.returncode == status, notes
    return [json.loads(line) for line in lines.splitlines()], notes.decode()


def passing_model(folder, shape, dtype, **fields):
    writer = Writer()
    sizes = writer.constant([-1], dtype=np.int32)
    operands = [writer.input(shape, dtype=dtype, **fields), sizes]
    writer.output(writer.operator("RESHAPE", operands, dtype=dtype, **fields))
    return save_model(folder, writer)


@pytest.mark.parametrize(
    ("shape", "dtype", "fields", "flags"),
    [
        ([1, 16, 16, 3], np.float32, {}, ["--range=-2,5"]),
        ([1, 50, 45, 4], np.float32, {}, ["--letterbox"]),
        ([9, 40, 1], np.float32, {}, ["--letterbox"]),
        ([1, 31, 17, 3], np.uint8, {}, []),
        ([1, 31, 17, 3], np.int8, grid(0.007, -5), ["--range=-1,1"]),
    ],
)
def test_a_frame_becomes_what_its_file_would(run, start, tmp_path, shape, dtype, fields, flags):
    model, folder = passing_model(tmp_path, shape, dtype, **fields), fill(tmp_path / "in")
    frames = [save_picture(folder / f"{seed:06}.png", WIDTH, HEIGHT, seed) for seed in range(5)]
    ask(run, "run", model, "--input", folder, "--output", tmp_path / "files", *flags)
    process = start(model, *FRAMES, "--output", tmp_path / "frames", *flags)
    lines, _ = feed(process, np.array(frames).tobytes())
    assert [line["frame"] for line in lines] == list(range(5))
    for name in files_under(tmp_path / "files"):
        expected, actual = (np.load(tmp_path / side / name) for side in ["files", "frames"])
        difference = abs(actual.astype(float) - expected)
        if dtype == np.float32:
            assert difference.max() < 1e-4
        else:  # A value halfway between two steps may round either way.
            assert difference.max() <= 1
            assert difference.mean() < 0.02


def test_frames_give_the_detections_and_drawings_of_files(run, start, shared, tmp_path):
    picture, model = shared / "images" / "coffee.png", [*yolo_fastest(shared), "--letterbox"]
    found = ask(run, "run", *model, "--input", picture, "--draw", tmp_path / "file.png")
    process = start(*model, "--input", "-", "--frame", "600x400", "--draw", tmp_path)
    lines, _ = feed(process, Image.open(picture).tobytes() * 3)
    assert len(lines) == 3
    for line in lines:
        expected = [(entry["class"], entry["score"], entry["box"]) for entry in found["detections"]]
        assert_detections(line["detections"], expected, pixels=0.05, score=1e-4)
        assert (pixels_of(line["drawing"]) != pixels_of(tmp_path / "file.png")).mean() < 0.01


def test_a_line_comes_while_the_next_frame_is_awaited(start):
    process, frame = start(MODEL, *FRAMES), bytes(WIDTH * HEIGHT * 3)
    for number, part in enumerate([frame, frame + frame[:100], frame[100:]]):
        process.stdin.write(part)
        assert select.select([process.stdout], [], [], 600)[0], "no line came"
        line = json.loads(process.stdout.readline())
        assert (line["frame"], len(line["top"]) > 1) == (number, True)
    assert feed(process, b"")[0] == []


def test_a_short_last_frame_is_an_error_after_the_whole_ones(start):
    size = WIDTH * HEIGHT * 3
    lines, notes = feed(start(MODEL, *FRAMES, "--json"), bytes(2 * size + 7), status=2)
    assert [line.get("frame") for line in lines] == [0, 1, None]
    assert f"7 bytes into frame 2, which takes {size}" in lines[2]["error"]
    lines, notes = feed(start(MODEL, *FRAMES), b"", status=2)
    assert lines == []
    assert "before the first frame" in notes


def test_a_closed_stdout_ends_the_stream(start):
    process = start(MODEL, *FRAMES)
    process.stdout.close()
    process.stdin.write(bytes(WIDTH * HEIGHT * 3))
    assert process.wait(timeout=600) == 1
    assert process.stderr.read().count(b"cannot write") == 1
