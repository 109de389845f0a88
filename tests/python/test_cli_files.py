"""Paths, locales, and how output files reach the disk."""

import io
import os
import shutil
import subprocess

import numpy as np
import pytest
from cli_support import LABELS, MODEL, PICTURE, ask, echo_model, refusal, save_array, save_model
from test_darknet_files import CFG, NETWORK, WEIGHTS

VALUES = np.arange(4096, dtype=np.float32)


@pytest.fixture
def echo(tmp_path):
    """The arguments that write VALUES to out/0.npy."""
    (tmp_path / "out").mkdir()
    model, array = echo_model(tmp_path, VALUES.shape), save_array(tmp_path, VALUES)
    return ["run", model, "--input", array, "--output", tmp_path / "out"]


def test_paths_may_have_spaces_and_any_letters(run, tmp_path):
    folder = tmp_path / "Mes modèles, 100% 猫"
    folder.mkdir()
    model, picture, labels = (
        shutil.copy(file, folder / f"Größe {file.name}") for file in [MODEL, PICTURE, LABELS]
    )
    tuning = folder / "réglage.txt"
    tuning.write_text("cleat tuning 2\n")
    env = {"CLEAT_TUNING_FILE": str(tuning), "LC_ALL": "C"}
    command = [
        "run",
        model,
        "--input",
        picture,
        "--labels",
        labels,
        "--output",
        folder / "résultat",
    ]
    answer = ask(run, *command, env=env)
    assert answer["top"] == ask(run, "run", MODEL, "--input", PICTURE, "--labels", LABELS)["top"]
    assert answer["inputs"][0]["file"] == str(picture)
    assert (folder / "résultat" / "0.npy").is_file()
    assert f"{tuning} does not start" in run("cleat", *command, env=env).stderr


def test_a_path_that_is_not_utf8_still_gives_json(run, tmp_path):
    picture = shutil.copy(PICTURE, tmp_path / os.fsdecode(b"caf\xe9.png"))
    assert ask(run, "run", MODEL, "--input", picture)["inputs"][0]["file"].endswith("caf\ufffd.png")


def test_a_tensor_name_is_plain_text(run, tmp_path, model):
    name = 'a "b" \\ %s%n é'
    model.output(model.operator("RELU", [model.input([2])], name=f"{name}\x1b[2J\n\u202e"))
    path, array = save_model(tmp_path, model), save_array(tmp_path, VALUES[:2])
    for command in [["info", path], ["run", path, "--input", array, "--profile"]]:
        assert ask(run, *command)["outputs"][0]["name"] == f"{name}?[2J??"
        assert f"{name}?[2J??" in run("cleat", *command).stdout


def test_a_decimal_comma_changes_nothing(run, tmp_path):
    command = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "comma"]
    if not shutil.which("localedef") or subprocess.run(command, check=False).returncode:
        pytest.skip("localedef cannot make a German locale: install locales")
    env = {"LOCPATH": str(tmp_path), "LC_ALL": "comma"}
    assert subprocess.check_output(["locale", "decimal_point"], env=os.environ | env) == b",\n"

    classify = ["run", MODEL, "--input", PICTURE, "--range", "-0.5,1.25"]
    answer = ask(run, *classify, env=env)
    assert answer["inputs"][0]["range"] == [-0.5, 1.25]
    assert answer["top"] == ask(run, *classify)["top"]
    assert f"{answer['top'][0]['score']:.4f}" in run("cleat", *classify, env=env).stdout
    assert "as in -1,1" in refusal(run, *classify[:-1], "0,5,1,5", env=env)

    (tmp_path / "net.cfg").write_text(CFG)
    (tmp_path / "net.weights").write_bytes(WEIGHTS)
    files = ["--weights", tmp_path / "net.weights", "--input", save_array(tmp_path, NETWORK.image)]
    ask(run, "run", tmp_path / "net.cfg", *files, "--output", tmp_path, env=env)
    np.testing.assert_allclose(np.load(tmp_path / "0.npy"), NETWORK.outputs[0], atol=2e-5)


def test_a_write_that_stops_halfway_leaves_the_old_file(run, tmp_path, echo):
    run("cleat", *echo)  # The kernels must be in the cache before files are limited.
    (tmp_path / "out" / "0.npy").write_bytes(b"old")
    limited = ["env", "--block-signal=XFSZ", "prlimit", f"--fsize={VALUES.nbytes // 2}"]
    assert "0.npy: File too large" in refusal(run, *echo, prefix=limited, status=1)
    assert os.listdir(tmp_path / "out") == ["0.npy"]
    assert (tmp_path / "out" / "0.npy").read_bytes() == b"old"


def test_an_output_is_written_through_a_link(run, tmp_path, echo):
    (tmp_path / "elsewhere.npy").touch()
    (tmp_path / "out" / "0.npy").symlink_to(tmp_path / "elsewhere.npy")
    run("cleat", *echo)
    np.testing.assert_array_equal(np.load(tmp_path / "elsewhere.npy"), VALUES)


def test_a_pipe_is_written_to_and_not_replaced(run, tmp_path, echo):
    os.mkfifo(tmp_path / "out" / "0.npy")
    with open(os.open(tmp_path / "out" / "0.npy", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        run("cleat", *echo)
        np.testing.assert_array_equal(np.load(io.BytesIO(pipe.read())), VALUES)
