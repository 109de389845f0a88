"""The headers keep every declaration in tests/interface.txt, on which released programs rely.

After adding to the headers, run this file with Python to add to the list.
"""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIST = ROOT / "tests/interface.txt"
# Programs copy these, or other structs hold them.
FIXED_SIZE = {
    "cleat_activation_params",
    "cleat_area",
    "cleat_quantisation",
    "cleat_shape",
    "cleat_tensor_desc",
}


def declared():
    """Each declaration by its name: a function's type, a macro's value, or a type's members."""
    text = "".join(path.read_text() for path in sorted((ROOT / "include/cleat").glob("*.h")))
    text = re.sub(r"//.*", "", text)
    found = dict(re.findall(r"^#define (?!CLEAT_VERSION)(\w+) ((?:\d|\(UINT).*)", text, re.M))
    text = " ".join(re.sub(r"^#.*", "", text, flags=re.M).split())
    functions = r"(?:CLEAT_API|typedef) ([^;({]*?)(\w+)\((.*?)\);"
    for result, name, parameters in re.findall(functions, text):
        found[name] = result + "({})".format(re.sub(r"(?<=[ *]) ?\w+(?=,|$)", "", parameters))
        found[name] = re.sub(r" (?=[,)])|(?<=\() ", "", found[name])
    for members, name in re.findall(r"typedef (?:struct|enum) \w+ { (.*?) } (\w+);", text):
        found[name] = "{ " + members
    found |= {name: kind for kind, name in re.findall(r"typedef (\w+) (\w+);", text)}
    return {name: value + " }" * value.startswith("{") for name, value in found.items()}


def released():
    return dict(line.split(": ", 1) for line in LIST.read_text().splitlines())


def growth_check(name, old, new):
    """C that holds if a struct's new fields avoid its old padding, which programs leave unset."""
    first = re.search(r"(\w+)(\[\w+\])?[,;]", new[len(old) - 1 :])[1]
    return f'_Static_assert(offsetof({name}, {first}) >= sizeof(struct {old}), "{name}");\n'


def test_nothing_that_was_released_has_changed():
    now, checks = declared(), "#include <cleat/cleat.h>\n#include <cleat/delegate.h>\n"
    for name, old in released().items():
        new = now.get(name, "")
        if new == old:
            continue
        grown = old.startswith("{") and name not in FIXED_SIZE and new.startswith(old[:-1])
        assert grown, f"{name} was {old}, and is now {new or 'gone'}"
        if "struct_size" in old:
            checks += growth_check(name, old, new)
    command = ["cc", "-std=c11", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-"]
    compiled = subprocess.run(command, input=checks, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr


def test_the_list_is_whole():
    assert released() == declared(), f"if the change is meant, run: python {__file__}"
    assert released().keys() >= set((ROOT / "tests/exports.txt").read_text().split())


if __name__ == "__main__":
    test_nothing_that_was_released_has_changed()
    LIST.write_text("".join(f"{name}: {value}\n" for name, value in sorted(declared().items())))
