"""The tools' stand-in for cJSON, against Python's json, under the sanitizers."""

import json
import subprocess

import pytest

# Reads an object, drops its "last", and prints it with an alias of its "first", in both forms.
ECHO = r"""
#include <cjson/cJSON.h>
#include <stdio.h>

int main(int argc, char **argv) {
    cJSON *read = cJSON_Parse(argv[argc - 1]);
    if (!read)
        return 2;
    cJSON_DeleteItemFromObject(read, "last");
    cJSON_AddItemReferenceToObject(read, "alias", cJSON_GetObjectItem(read, "first"));
    char *compact = cJSON_PrintUnformatted(read), *indented = cJSON_Print(read);
    printf("%s\n%s", compact, indented);
    cJSON_free(compact);
    cJSON_free(indented);
    cJSON_Delete(read);
    return 0;
}
"""


@pytest.fixture(scope="module")
def echo(root, tmp_path_factory):
    program, folder = tmp_path_factory.mktemp("json") / "echo", root / "cli/common/json"
    options = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{folder}"]
    command = ["cc", *options, *folder.glob("*.c"), "-xc", "-", "-lm", "-o", program]
    subprocess.run(command, input=ECHO, text=True, check=True)
    return lambda text: subprocess.run([program, text], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("style", [{}, {"ensure_ascii": False, "indent": 1}])
def test_values_survive_reading_and_printing(echo, style):
    first = [0, -7, 2**53 - 1, 0.1, 1 / 3, 5e-324, -1e300, True, False, None, [], {}, [[{"a": 1}]]]
    kept = {"first": first, 'k"\\': "".join(map(chr, range(1, 130))) + "é写🐈", "": ""}
    result = echo(json.dumps(kept | {"last": {"b": ["c"]}}, **style))
    assert result.returncode == 0, result.stderr
    for printed in result.stdout.split("\n", 1):
        assert json.loads(printed) == kept | {"alias": first}


def test_a_number_that_is_not_finite_prints_as_null(echo):
    assert echo("[1e999]").stdout.split() == ["[null]", "[null]"]


def test_damaged_text_is_refused(echo):
    whole = '{"a":[1,"\\ud83d\\udc08",true]}'
    texts = [whole[:length] for length in range(len(whole))]
    texts += ["[1,]", "[1 2]", '{"a" 1}', "{1:2}", '"\\x"', '"\\udc08"', "0x10", "nan", "[" * 9999]
    assert {text: result.stderr for text in texts if (result := echo(text)).returncode != 2} == {}
