"""Cleat as installed, used from outside the checkout. CLEAT_TEST_PREFIX names a package's /usr."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from oracle import check_output, litert_outputs

PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(Outside C)
find_package(Cleat {version} REQUIRED)
foreach(library cleat cleat_static)
  add_executable(with_${{library}} model.c)
  target_link_libraries(with_${{library}} Cleat::${{library}})
endforeach()
add_executable(with_delegate delegate.c)
target_link_libraries(with_delegate Cleat::cleat_delegate)
"""

USES_DELEGATE = """
#include <cleat/delegate.h>
int main(void) {
    struct TfLiteDelegate *delegate;
    return cleat_delegate_create(NULL, &delegate) || !cleat_delegate_device(delegate);
}
"""


def output_of(*command, folder=None, **variables):
    result = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result.stdout


@pytest.fixture(scope="module")
def prefix(build_dir, tmp_path_factory):
    """It has been moved since it was installed, so no file may depend on where that was."""
    if given := os.environ.get("CLEAT_TEST_PREFIX"):
        return Path(given)
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", build_dir, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libcleat.so")).parent


@pytest.fixture
def outside(root, tmp_path):
    """A folder with two programs' sources, a model, and an input in two forms."""
    shutil.copy(root / "examples/model.c", tmp_path)
    shutil.copy(root / "examples/demo/shapes.tflite", tmp_path)
    (tmp_path / "delegate.c").write_text(USES_DELEGATE)
    picture = np.random.default_rng(0).uniform(-0.1, 0.1, (1, 48, 48, 3)).astype(np.float32)
    picture.tofile(tmp_path / "input.raw")
    np.save(tmp_path / "input.npy", picture)
    return tmp_path


def check_result(outside, result):
    content, picture = (outside / "shapes.tflite").read_bytes(), np.load(outside / "input.npy")
    [expected] = litert_outputs(content, [picture])
    check_output("scores", np.float32(result).reshape(expected.shape), expected, 1e-3)


def check_program(outside, program, shared, **variables):
    assert ("[libcleat.so.0]" in output_of("readelf", "--dynamic", program)) == shared
    printed = output_of(program, "shapes.tflite", "input.raw", folder=outside, **variables)
    check_result(outside, [float(line) for line in printed.split()])


def build_with_pkg_config(outside, libraries, source, module):
    path = str(libraries / "pkgconfig")
    flags = output_of("pkg-config", "--cflags", "--libs", module, PKG_CONFIG_LIBDIR=path)
    output_of("cc", source, "-o", "program", *shlex.split(flags), folder=outside)
    return outside / "program"


def search_path(libraries):
    return os.pathsep.join(filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")]))


@pytest.mark.parametrize("module", ["cleat", "cleat-static"])
def test_a_program_builds_through_pkg_config_and_runs_a_model(outside, libraries, module):
    program = build_with_pkg_config(outside, libraries, "model.c", module)
    check_program(outside, program, module == "cleat", LD_LIBRARY_PATH=search_path(libraries))


def test_the_delegate_links_through_pkg_config(outside, libraries):
    program = build_with_pkg_config(outside, libraries, "delegate.c", "cleat-delegate")
    output_of(program, LD_LIBRARY_PATH=search_path(libraries))


def test_programs_build_through_cmake_and_run_a_model(outside, prefix, libraries):
    version = output_of(prefix / "bin/cleat", "--version").split()[1]
    (outside / "CMakeLists.txt").write_text(PROJECT.format(version=version))
    # Debian's CMake does not look in the lib64 of an RPM.
    place = libraries / "cmake" if libraries.name == "lib64" else prefix
    output_of("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={place}", folder=outside)
    output_of("cmake", "--build", "build", folder=outside)
    check_program(outside, outside / "build/with_cleat", shared=True)
    check_program(outside, outside / "build/with_cleat_static", shared=False)
    output_of(outside / "build/with_delegate")


def test_the_tools_use_the_installed_library_and_run_a_model(outside, prefix):
    for tool in ("cleat", "cleat-bench"):
        assert f"libcleat.so.0 => {prefix}" in output_of("ldd", prefix / "bin" / tool)
    run = [prefix / "bin/cleat", "run", "shapes.tflite", "--input", "input.npy", "--output", "out"]
    output_of(*run, folder=outside)
    check_result(outside, np.load(outside / "out/0.npy"))
    bench = [prefix / "bin/cleat-bench", "model", "shapes.tflite", "--quick", "--json"]
    assert json.loads(output_of(*bench, folder=outside))["results"]


def test_the_spec_has_the_librarys_version(root, prefix):
    version = output_of(prefix / "bin/cleat", "--version").split()[1]
    assert f"Version:    {version}\n" in (root / "packaging/cleat.spec").read_text()
