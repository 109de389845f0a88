"""The package's ctypes declarations are those of the C headers."""

import ctypes
import re
import subprocess

import cleat
import pytest
from cleat import _library, _structs, errors
from cleat._fields import Choice, Struct


@pytest.fixture(scope="module")
def headers(root):
    text = "".join(path.read_text() for path in sorted((root / "include/cleat").glob("*.h")))
    return re.sub(r"//.*", "", text)


def declared(base):
    """The module's classes, by their names in C."""
    return {
        "cleat" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name): kind
        for name, kind in vars(_structs).items()
        if isinstance(kind, type) and issubclass(kind, base) and kind is not base
    }


def body(headers, name):
    return re.search(rf"typedef \w+ {name} {{(.*?)}} {name};", headers, re.DOTALL)[1]


def c_type(kind):
    names = {kind: name for name, kind in (declared(Struct) | declared(Choice)).items()}
    if kind in names:
        return names[kind]
    if issubclass(kind, ctypes.Array):
        return f"{c_type(kind._type_)} *"
    if hasattr(kind, "contents"):
        return f"{c_type(kind._type_)} const *"
    codes = {"?": "bool", "i": "int", "I": "unsigned", "L": "unsigned long", "f": "float"}
    return (codes | {"d": "double", "z": "const char *", "P": "void *"})[kind._type_]


def test_structs_have_the_compilers_layout(headers, root):
    checks = [
        f"CLEAT_{name} == {getattr(_structs, name)}" for name in ("MAX_RANK", "STEPS_IN_FLIGHT")
    ]
    for name, struct in declared(Struct).items():
        in_c = re.findall(r"(\w+)(?:\[\w+\])?\s*[,;]", body(headers, name))
        assert [field for field, _ in struct._fields_] == in_c, name
        checks.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field, kind in struct._fields_:
            member = f"(({name} *)0)->{field}"
            checks.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
            checks.append(f"sizeof({member}) == {ctypes.sizeof(kind)}")
            if "void" not in c_type(kind):  # Those may be const or not.
                checks.append(f"_Generic({member}, {c_type(kind)}: 1, default: 0)")
    probe = "".join(f'_Static_assert({check}, "{check}");\n' for check in checks)
    compiled = subprocess.run(
        ["cc", "-std=c11", "-fsyntax-only", f"-I{root}/include", "-xc", "-"],
        input="#include <cleat/cleat.h>\n" + probe,
        capture_output=True,
        text=True,
    )
    assert compiled.returncode == 0, compiled.stderr
    assert len(checks) > 500


def test_enums_have_the_headers_members(headers):
    for name, choice in declared(Choice).items():
        in_c = {word: int(n) for word, n in re.findall(r"(\w+) = (\d+)", body(headers, name))}
        in_c.pop("CLEAT_OTHER_DTYPE", None)
        assert {choice.prefix + word.upper(): i for i, word in enumerate(choice.names)} == in_c


def test_each_status_has_its_exception(headers):
    found = re.findall(r"CLEAT_ERROR_(\w+) = (\d+)", body(headers, "cleat_status"))
    names = {int(number): word.title().replace("_", "") + "Error" for word, number in found}
    assert {status: getattr(cleat, name) for status, name in names.items()} == errors.BY_STATUS


def letter(declaration):
    if "*" in declaration:
        return "t" if re.match(r"\s*const char \*(?!\*)", declaration) else "p"
    letters = {"cleat_status": "S", "cleat_value": "i", "cleat_log_level": "i", "int": "i"}
    letters |= {"bool": "b", "double": "d", "int64_t": "q", "size_t": "z", "void": "v"}
    letters |= {"cleat_precision": "i"}
    return letters[declaration.split()[0]]


def prototypes(headers):
    return re.findall(r"\nCLEAT_API ([^(]*[ *\n])cleat_(\w+)\(([^)]*)\);", headers)


def test_functions_have_the_headers_signatures(headers):
    in_c = {
        name: f"{letter(result)}:{''.join(map(letter, parameters.split(',')))}".replace(":v", ":")
        for result, name, parameters in prototypes(headers)
        if name in _library.SIGNATURES
    }
    assert in_c == _library.SIGNATURES
    assert all(callable(getattr(_library.c, name)) for name in in_c)


def test_every_primitive_and_graph_call_is_offered(headers):
    calls = {name: parameters for _, name, parameters in prototypes(headers)}
    primitives = {
        name.removesuffix("_create")
        for name, parameters in calls.items()
        if name.endswith("_create") and "cleat_plan **" in parameters
    }
    assert len(primitives) >= 24
    assert primitives - set(dir(cleat.ops)) == set()
    methods = {name.removeprefix("graph_") for name in calls if name.startswith("graph_")}
    assert methods - set(dir(cleat.Graph)) == {
        "create",
        "destroy",
        "value",
        "borrow_constant",
    }
