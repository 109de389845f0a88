"""The libraries define, and the headers declare, just the functions in tests/exports.txt."""

import re
import subprocess

import pytest


@pytest.fixture
def listed(root):
    return set((root / "tests/exports.txt").read_text().split())


def assert_same(found, listed):
    assert found == listed, (
        f"new: {sorted(found - listed)}; gone: {sorted(listed - found)}. If that is meant, run: "
        "nm -D --defined-only --just-symbols build/libcleat.so > tests/exports.txt"
    )


@pytest.mark.parametrize(
    ("library", "table"), [("libcleat.so", "--dynamic"), ("libcleat.a", "--extern-only")]
)
def test_a_library_defines_the_listed_names(build_dir, listed, library, table):
    command = ["nm", table, "--defined-only", "--just-symbols", build_dir / library]
    assert_same(set(subprocess.check_output(command, text=True).split()), listed)


def test_the_headers_declare_the_listed_names(root, listed):
    headers = [path for path in (root / "include/cleat").iterdir() if path.name != "delegate.h"]
    text = "".join(path.read_text() for path in headers)
    assert_same(set(re.findall(r"^CLEAT_API [^(]*?(\w+)\(", text, re.MULTILINE)), listed)


def test_the_library_has_a_versioned_name_and_needs_only_the_c_library(build_dir):
    entries = subprocess.check_output(["readelf", "-d", build_dir / "libcleat.so"], text=True)
    assert re.search(r"SONAME.*\[libcleat\.so\.\d+\]", entries)
    for needed in re.findall(r"NEEDED.*\[(.*)\]", entries):
        assert re.match(r"lib(c|m|dl|pthread|rt)\.so|ld-linux", needed)
