"""The command line of `cleat`: help, flags and their mistakes."""

import re
import subprocess

import pytest
from cli_support import MODEL, PICTURE, ask, parse, refusal

COMMANDS = ["devices", "doctor", "info", "run", "tune"]
RUN = ["run", MODEL, "--input", PICTURE]


def test_help_lists_the_commands_that_exist(run):
    listed = re.findall(r"^  ([a-z]+)  ", run("cleat", "--help").stdout, re.MULTILINE)
    assert listed == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_that_the_manual_covers(run, root, command):
    text = run("cleat", command, "--help").stdout
    assert text.startswith(f"Usage: cleat {command} ")
    flags = set(re.findall(r"--[a-z]+", text))
    assert "--device" in flags
    assert flags <= set(re.findall(r"--[a-z]+", (root / "docs" / "cli.md").read_text()))
    assert ask(run, command, "--help")["help"] == text.rstrip()


def test_the_version_is_the_headers(run, root):
    header = (root / "include" / "cleat" / "status.h").read_text()
    version = ".".join(re.findall(r"#define CLEAT_VERSION_[A-Z]+ (\d+)", header))
    assert run("cleat", "--version").stdout == f"cleat {version}\n"
    assert ask(run, "run", "--version") == {"version": version}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "no command"),
        (["devcies"], "did you mean 'devices'?"),
        (["frobnicate"], "see 'cleat --help'"),
        (["devices", "--jsno"], "did you mean '--json'?"),
        (["devices", "--profile"], "see 'cleat devices --help'"),
        (["devices", "extra"], "unexpected argument 'extra'"),
        (["info"], "no model"),
        (["run", MODEL], "--input FILE"),
        (["run", MODEL, PICTURE], "--input FILE"),
        ([*RUN, "--input", PICTURE], "has 1 input, but got 2"),
        ([*RUN, "--lables=x"], "'--lables': did you mean '--labels'?"),
        ([*RUN, "-o", "x"], "did you mean '--output'?"),
        ([*RUN, "--labels"], "--labels needs a value"),
        ([*RUN, "--output="], "--output needs a value"),
        ([*RUN, "--profile=yes"], "takes no value"),
        ([*RUN, "--repeat", "2", "--repeat", "3"], "given twice"),
        ([*RUN, "--precision", "f64"], "not 'f64'"),
        *[([*RUN, "--repeat", n], f"not '{n}'") for n in ["0", "-1", "2.5", "x", "9" * 20]],
        *[([*RUN, "--range", r], f"not '{r}'") for r in ["1", "0,", "1,1", "0,nan", "0,1,2"]],
        *[([*RUN, "--threshold", p], f"not '{p}'") for p in ["25", "-0.1", "nan", "0,5"]],
        *[([*RUN, "--frame", f], f"not '{f}'") for f in ["640", "0x4", "4x-4", "4x4x3", "x"]],
        ([*RUN, "--frame", f"{'9' * 30}x{'9' * 30}"], "megapixels"),
        ([*RUN, "--frame", "4x4"], "both --input - and --frame"),
        (["run", MODEL, "--input", "-"], "both --input - and --frame"),
        (["run", MODEL, "--input", "-", "--frame", "4x4", "--repeat", "2"], "once each"),
        (["run", MODEL, "--input", PICTURE.parent, "--profile"], "one picture"),
        ([*RUN, "--input", PICTURE.parent], "the only --input"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(run, arguments, expected):
    plain = run("cleat", *arguments, status=2)
    assert plain.stdout == ""
    assert expected in plain.stderr
    assert expected in refusal(run, *arguments)


def test_flags_may_come_anywhere_and_join_their_values(run):
    arguments = ["--json", "--precision", "f32", "run", f"--input={PICTURE}", "--range", "-2,2"]
    answer = parse(run("cleat", *arguments, "--", MODEL))
    assert answer["inputs"][0]["range"] == [-2, 2]


def test_a_path_that_is_not_utf8_leaves_the_json_valid(run):
    assert "caf\ufffd" in refusal(run, "info", "caf\udce9.tflite")


def test_results_that_cannot_be_written_are_a_failure(build_dir):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [build_dir / "cleat", "--version"], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert result.returncode == 1
    assert b"cannot write" in result.stderr
