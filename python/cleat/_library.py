"""The C library: where it is, and how its functions are called. ctypes releases the GIL."""

from __future__ import annotations

import ctypes
import functools
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._fields import decode
from .errors import BY_STATUS, Error, FileError

LOGGER = logging.getLogger("cleat")
_LOG_LEVELS = {1: logging.WARNING, 2: logging.INFO, 3: logging.DEBUG}

TYPES: dict[str, Any] = {
    "S": ctypes.c_int,  # A status, which becomes an exception.
    "b": ctypes.c_bool,
    "d": ctypes.c_double,
    "i": ctypes.c_int,
    "p": ctypes.c_void_p,
    "q": ctypes.c_int64,
    "t": ctypes.c_char_p,
    "v": None,
    "z": ctypes.c_size_t,
}

# The functions that the package calls, without their prefix, by result and parameters.
_BY_SIGNATURE = {
    "t:": "last_error version",
    "v:": "shield_drivers",
    "v:ipp": "set_log",
    "v:p": "device_list_destroy context_destroy graph_destroy model_destroy plan_destroy "
    "trainer_destroy",
    "p:p": "context_device model_describe",
    "t:p": "context_family",
    "i:p": "context_precision plan_input_count plan_output_count plan_layer_count "
    "trainer_variable_count",
    "d:p": "trainer_learning_rate",
    "q:p": "trainer_steps",
    "p:pi": "device_list_device graph_value model_input model_output model_input_signature "
    "plan_input plan_output plan_layer trainer_variable",
    "t:pi": "model_unsupported",
    "S:p": "device_list_create context_finish graph_create plan_reset",
    "S:pd": "trainer_set_learning_rate",
    "S:pq": "trainer_set_steps",
    "S:pp": "context_create model_open plan_memory",
    "S:pii": "graph_update",
    "S:pip": "graph_output graph_stop_gradient",
    "S:ptp": "device_list_select graph_counter trainer_load",
    "S:ptt": "trainer_save",
    "S:ppp": "graph_input graph_constant graph_state graph_compile graph_memory plan_run_host "
    "trainer_create trainer_start_step trainer_finish_step",
    "S:pppp": "graph_weight graph_tune model_compile trainer_compile",
    "S:ppppp": "trainer_tune",
    "S:ptpz": "trainer_read trainer_write",
    "S:piipip": "graph_gradients",
    "S:pppip": "graph_concat",
    "S:ppip": "graph_activation graph_softmax graph_pool2d graph_pad graph_reshape graph_resize "
    "graph_unary graph_reduce graph_transpose graph_slice graph_broadcast graph_convert "
    "graph_arg_reduce graph_cumsum",
    "S:ppiip": "graph_binary graph_gather graph_dropout",
    "S:ppiiip": "graph_conv2d graph_transposed_conv2d graph_select graph_layer_norm graph_loss",
    "S:ppiiiip": "graph_gemm",
    "S:ppiiiiip": "graph_batch_norm",
}
SIGNATURES = {name: form for form, names in _BY_SIGNATURE.items() for name in names.split()}


def native_file(name: str) -> Path:
    """A file that the wheel carries. In a checkout, CLEAT_BUILD_DIR says where it was built."""
    carried = Path(__file__).resolve().with_name("native")
    built = os.environ.get("CLEAT_BUILD_DIR")
    folder = Path(built).resolve() if built and not carried.is_dir() else carried
    if not (folder / name).is_file():
        raise FileError(
            f"{folder / name} is missing: install the package with pip, or in a checkout set "
            "CLEAT_BUILD_DIR to the build folder"
        )
    return folder / name


def shared_library(stem: str) -> Path:
    return native_file(stem + {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so"))


def _log(level: int, message: bytes, _user: int) -> None:
    LOGGER.log(_LOG_LEVELS[level], "%s", decode(message))


_LOG_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)(_log)


def _raise_failure(status: int, *_: Any) -> int:
    if status:
        raise BY_STATUS.get(status, Error)(decode(c.last_error()))
    return status


def _bind(library: ctypes.CDLL, name: str) -> Callable[..., Any]:
    result, parameters = SIGNATURES[name].split(":")
    function: Any = library["cleat_" + name]
    function.restype = TYPES[result]
    function.argtypes = [TYPES[letter] for letter in parameters]
    if result == "S":
        function.errcheck = _raise_failure
    bound: Callable[..., Any] = function
    return bound


@functools.cache
def _open() -> ctypes.CDLL:
    library = ctypes.CDLL(str(shared_library("libcleat")))
    # Whoever sets CLEAT_LOG expects messages on stderr, however logging is configured.
    if not os.environ.get("CLEAT_LOG"):
        _bind(library, "set_log")(max(_LOG_LEVELS), _LOG_CALLBACK, None)
    return library


class _Functions:
    """`c.graph_create(...)` calls cleat_graph_create, and raises if that fails."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in SIGNATURES:
            raise AttributeError(name)
        function = _bind(_open(), name)
        setattr(self, name, function)
        return function


c = _Functions()
