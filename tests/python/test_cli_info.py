"""`cleat info`."""

import pytest
from cli_support import (
    MODEL,
    PICTURE,
    ask,
    echo_model,
    fake_driver,
    no_driver,
    parse,
    refusal,
    save_model,
)
from tflite_writer import Writer


def test_info_describes_the_tensors_and_operators(run, tmp_path):
    model = echo_model(tmp_path, [1, 64], [2, 128])
    answer = ask(run, "info", model)
    assert answer["inputs"][1] == {"name": "in1", "shape": [2, 128], "dtype": "float32"}
    assert [output["name"] for output in answer["outputs"]] == ["out0", "out1"]
    assert answer["operators"] == {"MUL": 2}
    assert answer["unsupported"] == []
    assert answer["input_output_bytes"] == 2 * 4 * (64 + 256)
    assert "float32  [2, 128]  in1" in run("cleat", "info", model).stdout


def test_device_bytes_counts_weights_and_scratch(run):
    answer = ask(run, "info", MODEL)
    parts = [answer[key] for key in ["weight_bytes", "scratch_bytes", "input_output_bytes"]]
    assert min(parts) > 0
    assert answer["device_bytes"] == answer["weight_bytes"] + answer["scratch_bytes"]
    assert 0 < answer["largest_buffer_bytes"] < answer["device_bytes"]


def test_info_needs_no_device(run, tmp_path):
    result = run("cleat", "info", MODEL, "--json", env=no_driver(tmp_path))
    answer = parse(result)
    assert (answer["device"], answer["family"]) == (None, "generic")
    assert answer["device_bytes"] > 0
    assert "no usable OpenCL device" in result.stderr


def test_info_compiles_nothing(run, build_dir, tmp_path):
    env = fake_driver(build_dir, FAKECL_BUILD_FAILS="*", CLEAT_CACHE_DIR=str(tmp_path))
    assert ask(run, "info", MODEL, env=env)["device_bytes"] > 0


def test_all_that_is_unsupported_is_listed_with_status_4(run, tmp_path):
    writer = Writer()
    middle = writer.operator("FirstOddity", [writer.input([1, 4], "x")], shape=[1, 4])
    writer.output(writer.operator("SecondOddity", [middle], shape=[1, 4]))
    model = save_model(tmp_path, writer)
    answer = ask(run, "info", model, status=4)
    assert answer["inputs"][0]["name"] == "x"
    assert answer["device_bytes"] is None
    plain = run("cleat", "info", model, status=4)
    assert "Operators:" in plain.stdout
    refused = refusal(run, "run", model, "--input", PICTURE, status=4)
    for text in [str(answer["unsupported"]), answer["error"], plain.stderr, refused]:
        assert "FirstOddity" in text
        assert "SecondOddity" in text


@pytest.mark.parametrize("file", [PICTURE, PICTURE.with_name("missing.tflite")])
def test_a_file_that_is_no_model_exits_2(run, file):
    assert file.name in refusal(run, "info", file)
