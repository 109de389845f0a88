"""The delegate as a library in another program: loading, options, lifetimes and resources."""

import ctypes
import gc
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from delegate_support import (
    assert_close,
    assert_matches_litert,
    convolution,
    convolve,
    finished,
    interrupted,
    invoke,
    noise,
)
from oracle import litert_outputs
from tflite_writer import options

PICTURE = noise(1, 16, 16, 4)
LARGE_PICTURE = noise(1, 64, 64, 4)  # Large enough to be mapped.


@pytest.fixture
def count(build_dir, monkeypatch):
    """Puts the imitation driver in place. count("references") reads one of its counters."""
    path = build_dir / "libfakecl.so"
    if not path.exists():
        pytest.skip("libfakecl.so is not built: configure with -DCLEAT_BUILD_TESTS=ON")
    monkeypatch.setenv("CLEAT_OPENCL_LIBRARY", str(path))
    monkeypatch.delenv("CLEAT_DEVICE", raising=False)
    find = ctypes.CDLL(str(path)).clGetExtensionFunctionAddress
    find.restype = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_char_p)
    read = find(b"fakecl_count")
    gc.collect()
    yield lambda name: read(name.encode())
    gc.collect()


def pose_as_gpu(monkeypatch, shared_memory=True):
    device = {"CL_DEVICE_TYPE": "CL_DEVICE_TYPE_GPU"}
    device["CL_DEVICE_HOST_UNIFIED_MEMORY"] = int(shared_memory)
    monkeypatch.setenv("FAKECL_MACHINE", json.dumps([{"devices": [device]}]))


def test_it_exports_its_entry_points_and_needs_no_other_part_of_cleat(host):
    def output_of(*command):
        return subprocess.run([*command, host.library], check=True, capture_output=True).stdout

    symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols").decode().split()
    assert symbols == [
        "cleat_delegate_create",
        "cleat_delegate_destroy",
        "cleat_delegate_device",
        "cleat_delegate_last_error",
        "tflite_plugin_create_delegate",
        "tflite_plugin_destroy_delegate",
    ]
    needed = [line for line in output_of("readelf", "--dynamic").splitlines() if b"NEEDED" in line]
    assert not [line for line in needed if b"cleat" in line or b"OpenCL" in line]


# ---- Options ----


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"devise": "gpu"}, 'no option "devise": use device, precision, cache_dir or log_level'),
        ({"precision": "half"}, 'no precision "half": use f32 or f16'),
        ({"log_level": "7"}, 'no log_level "7": use off, warning, info or debug'),
        ({"device": "no such device"}, "no such device"),
    ],
)
def test_a_bad_option_is_named_with_its_remedy(host, settings, message):
    with pytest.raises(ValueError, match=message):
        host.delegate(**settings)


def test_a_failure_needs_no_way_to_report_it(host):
    library = ctypes.CDLL(host.library)
    library.tflite_plugin_create_delegate.restype = ctypes.c_void_p
    library.cleat_delegate_last_error.restype = ctypes.c_char_p
    words = (ctypes.c_char_p * 1)(b"unheard of")
    assert library.tflite_plugin_create_delegate(words, words, ctypes.c_size_t(1), None) is None
    assert b"unheard of" in library.cleat_delegate_last_error()
    library.tflite_plugin_destroy_delegate(None)


def test_each_delegate_has_its_own_log_level_unless_the_environment_sets_one(host, monkeypatch):
    quiet, talking = host.delegate(log_level="off"), host.delegate(log_level="info")
    host.interpreter(interrupted(), quiet)
    assert "cleat" not in host.log
    host.interpreter(interrupted(), talking)
    assert host.partitions() == [2]
    monkeypatch.setenv("CLEAT_LOG", "info")
    host.interpreter(interrupted(), quiet)
    assert host.partitions() == [2]


def test_kernels_are_kept_in_the_cache_folder(host, tmp_path):
    invoke(host.interpreter(convolution(), host.delegate(cache_dir=tmp_path / "kept")), [PICTURE])
    assert list((tmp_path / "kept").iterdir())


def test_half_precision_is_close_and_reports_an_overflow(host):
    interpreter = host.interpreter(convolution(layers=2), host.delegate(precision="f16"))
    expected = litert_outputs(convolution(layers=2), [PICTURE])
    actual = invoke(interpreter, [PICTURE])
    assert_close(actual, expected, 5e-3)
    assert np.abs(actual[0] - expected[0]).max() > 1e-5 * np.abs(expected[0]).max()
    with pytest.raises(RuntimeError, match=r"Cleat delegate: .*float16"):
        invoke(interpreter, [PICTURE * 20000])
    assert_close(invoke(interpreter, [PICTURE]), expected, 5e-3)


# ---- Absent and failing devices ----


def test_without_a_device_loading_says_why_and_tflite_still_runs(host, count, monkeypatch):
    monkeypatch.setenv("FAKECL_MACHINE", "[]")
    with pytest.raises(ValueError, match="no OpenCL driver"):
        host.delegate()
    monkeypatch.setenv("CLEAT_OPENCL_LIBRARY", "/no/such/library.so")
    with pytest.raises(ValueError, match="no OpenCL library"):
        host.delegate()
    assert np.isfinite(litert_outputs(convolution(), [PICTURE])[0]).all()


@pytest.mark.parametrize(
    "call", ["clEnqueueMapBuffer", "clEnqueueUnmapMemObject", "clEnqueueNDRangeKernel", "clFinish"]
)
def test_a_driver_failure_fails_that_run_alone(host, count, monkeypatch, call):
    pose_as_gpu(monkeypatch)
    interpreter = host.interpreter(convolution())
    invoke(interpreter, [LARGE_PICTURE])
    monkeypatch.setenv("FAKECL_FAIL", f"{call}=-5@{count(call) + 1}")
    with pytest.raises(RuntimeError, match=r"Cleat delegate: .*CL_OUT_OF_RESOURCES"):
        invoke(interpreter, [LARGE_PICTURE])
    assert_matches_litert(interpreter, convolution(), [-LARGE_PICTURE])


@pytest.mark.parametrize(
    ("kind", "cause"), [("ARG_MAX", "64-bit integers"), ("GATHER", "bytes"), ("CUMSUM", "cumsum")]
)
def test_a_node_that_the_device_cannot_run_stays_with_tflite(
    host, count, monkeypatch, model, kind, cause
):
    device = {
        "CL_DEVICE_PROFILE": "EMBEDDED_PROFILE",
        "CL_DEVICE_EXTENSIONS": "cl_khr_byte_addressable_store",
        "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 1 << 20,
    }
    monkeypatch.setenv("FAKECL_MACHINE", json.dumps([{"devices": [device]}]))
    monkeypatch.setenv("FAKECL_BUILD_FAILS", "cumsum_kernel")
    x = convolve(model, model.data(1, 16, 16, 4))
    if kind == "ARG_MAX":
        settings = options("ArgMax", output_type=4)
        result = model.operator(kind, [x, model.ints(1)], settings, dtype=np.int64)
    elif kind == "GATHER":
        rows = model.given([1, 9999], {"dtype": np.int32})
        result = model.operator(kind, [model.weights(10000, 64), rows], options("Gather"))
    else:
        result = model.operator(kind, [x, model.ints(1)], options("Cumsum"))
    content = finished(model, result, convolve(model, x))
    interpreter = host.interpreter(content, host.delegate(cache_dir=""))
    assert list(host.left()) == [kind]
    assert cause in host.left()[kind]
    assert_matches_litert(interpreter, content, model.arrays)


def test_preparing_uses_the_plans_that_claiming_made(host, count):
    interpreter = host.interpreter(interrupted())
    before = count("clCreateKernel")
    interpreter.allocate_tensors()
    assert count("clCreateKernel") == before > 0


# ---- Lifetimes ----


def destroy(delegate):
    """Python would keep it for as long as an interpreter uses it."""
    library, delegate._library = delegate._library, None
    library.tflite_plugin_destroy_delegate(ctypes.c_void_p(delegate._delegate_ptr))


@pytest.mark.parametrize("xnnpack", [False, True])
def test_interpreters_outlive_their_delegate(host, count, xnnpack):
    before = count("references")
    delegate = host.delegate()
    first, second = (host.interpreter(interrupted(), delegate, xnnpack) for _ in range(2))
    invoke(first, [PICTURE])
    destroy(delegate)
    for picture in [PICTURE, LARGE_PICTURE]:
        assert_matches_litert(first, interrupted(), [picture])
    del first
    assert_matches_litert(second, interrupted(), [PICTURE])
    assert count("references") > before
    del second
    assert count("references") == before


def test_a_delegate_outlives_its_interpreters(host, count):
    delegate = host.delegate()
    held = []
    for _ in range(3):
        assert_matches_litert(host.interpreter(interrupted(), delegate), interrupted(), [PICTURE])
        held.append(count("references"))
    assert len(set(held)) == 1


def test_threads_share_a_delegate(host):
    delegate = host.delegate(log_level="off")

    def work(seed):
        interpreter = host.interpreter(interrupted(), delegate)
        for size in range(3, 9):
            picture = noise(1, size * 8, size + 40, 4, seed=seed)
            expected = litert_outputs(interrupted(), [picture])
            for _ in range(5):
                assert_close(invoke(interpreter, [picture]), expected)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))


# ---- Resources ----


@pytest.mark.parametrize("shared_memory", [False, True])
def test_shared_memory_is_mapped_and_other_memory_copied(host, count, monkeypatch, shared_memory):
    pose_as_gpu(monkeypatch, shared_memory)
    mappings = count("mappings")
    interpreter = host.interpreter(convolution())
    invoke(interpreter, [LARGE_PICTURE])
    calls = ["clEnqueueMapBuffer", "clEnqueueWriteBuffer", "clFinish"]
    before = [count(call) for call in calls]
    assert_matches_litert(interpreter, convolution(), [-LARGE_PICTURE])
    made = [count(call) - earlier for call, earlier in zip(calls, before, strict=True)]
    assert made == ([2, 0, 1] if shared_memory else [0, 1, 1])
    del interpreter
    assert count("mappings") == mappings


def test_a_resize_compiles_and_uploads_nothing_again(host, count):
    interpreter = host.interpreter(convolution())
    invoke(interpreter, [PICTURE])
    calls = ["clBuildProgram", "clEnqueueWriteBuffer"]
    before = [count(call) for call in calls]
    interpreter.resize_tensor_input(0, (2, 16, 16, 4))
    interpreter.allocate_tensors()
    assert [count(call) for call in calls] == before


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_ten_thousand_runs_leave_memory_flat(host, count, monkeypatch):
    pose_as_gpu(monkeypatch)  # The input is mapped, and the output copied.
    interpreter = host.interpreter(convolution(stride=8))
    picture = noise(1, 48, 48, 4)
    expected = invoke(interpreter, [picture])
    for _ in range(200):
        interpreter.invoke()
    objects, resident = (count("references"), count("mappings")), resident_bytes()
    for _ in range(10_000):
        interpreter.invoke()
    assert (count("references"), count("mappings")) == objects
    assert resident_bytes() - resident < 256 * 1024  # Under 27 bytes a run.
    assert_close(invoke(interpreter, [picture]), expected)
