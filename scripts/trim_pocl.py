"""Makes a view of the installed PoCL that compiles the same code in less time, for the tests.

PoCL 3.1 parses 14,000 declarations of built-in functions for each program, and loads 9 MB of their
definitions for each context. It finds both beside its own library, so a link to that library, in a
folder with shorter copies, spares it most of the work. A program that calls a function which was
left out does not compile, so no test can pass because of this.

    python3 scripts/trim_pocl.py FOLDER [ROOT]

It prints the folder for LD_LIBRARY_PATH, if there is one. ROOT holds another machine's PoCL.
"""

import ctypes
import re
import shutil
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = "libpocl.so.2.10.0"

# Macros put these names together, so the sources do not spell them out.
ASSEMBLED = re.compile(r"convert_[a-z]+(_sat)?|v(load|store)(a?_half)?(_rte)?")
# CLBlast's kernels are compiled too.
CLBLAST = {"fabs", "fma", "mad", "mem_fence", "sqrt"}
CLBLAST |= {"get_global_size", "get_group_id", "get_local_size", "get_num_groups"}
DECLARATION = re.compile(r"^[^#/\n]*__ovld[^(\n]*?(\w+)\([^\n]*\);\n", re.MULTILINE)
MANGLED = re.compile(r"_Z(\d+)(.*)")
STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def without_digits(text: str) -> str:
    return re.sub(r"\d", "", text)


class BuiltIns:
    """Says which functions a program of the tests may call: those that the sources mention."""

    def __init__(self, headers: Path) -> None:
        code = [re.sub(r"//.*", "", read(path)) for path in (ROOT / "kernels").iterdir()]
        for path in [*ROOT.glob("runtime/**/*.c"), *ROOT.glob("tests/**/*.c")]:
            code += STRING.findall(read(path))
        self.words = set(re.findall(r"\w+", without_digits(" ".join(code)))) | CLBLAST
        self.renamed = set(re.findall(r"_cl_(\w+)", read(headers / "_builtin_renames.h")))

    def wanted(self, name: str) -> bool:
        stem = without_digits(name)
        return "double" not in name and (stem in self.words or bool(ASSEMBLED.fullmatch(stem)))

    def trim_header(self, text: str) -> str:
        return DECLARATION.sub(
            lambda line: line[0] if "double" not in line[0] and self.wanted(line[1]) else "", text
        )

    def wants_symbol(self, symbol: str) -> bool:
        if match := MANGLED.fullmatch(symbol):
            name, parameters = match[2][: int(match[1])], match[2][int(match[1]) :]
            reachable = name not in self.renamed and "d" not in parameters  # That is a double.
            return reachable and self.wanted(name.removeprefix("_cl_"))
        return not symbol.startswith("Sleef_")


class Llvm:
    """The C interface of the LLVM that PoCL is linked with."""

    def __init__(self, pocl: Path) -> None:
        self.library = ctypes.CDLL(str(pocl))

    def call(self, name: str, *arguments: Any, returns: Any = c_void_p) -> Any:
        function = getattr(self.library, f"LLVM{name}")
        function.restype = returns
        result = function(*arguments)
        return c_void_p(result) if returns is c_void_p else result

    def check(self, name: str, *arguments: Any) -> None:
        if self.call(name, *arguments, returns=ctypes.c_int):
            sys.exit(f"LLVM{name} failed on PoCL's built-in library")

    def functions(self, module: c_void_p) -> dict[str, c_void_p]:
        found = {}
        function = self.call("GetFirstFunction", module)
        while function:
            name = self.call("GetValueName2", function, byref(c_size_t()), returns=c_char_p)
            found[name.decode()] = function
            function = self.call("GetNextFunction", function)
        return found

    def trim_library(self, source: Path, target: Path, built_ins: BuiltIns) -> None:
        context, buffer, module = self.call("ContextCreate"), c_void_p(), c_void_p()
        self.check(
            "CreateMemoryBufferWithContentsOfFile", bytes(source), byref(buffer), byref(c_char_p())
        )
        self.check("ParseBitcodeInContext2", context, buffer, byref(module))
        spare = {
            name: function
            for name, function in self.functions(module).items()
            if not built_ins.wants_symbol(name)
        }
        while uncalled := [name for name in spare if not self.call("GetFirstUse", spare[name])]:
            for name in uncalled:
                self.call("DeleteFunction", spare.pop(name))
        self.check("WriteBitcodeToFile", module, bytes(target))


def find_pocl(root: Path) -> Path | None:
    return next(root.glob(f"usr/lib/*/{LIBRARY}"), None)


def make_view(pocl: Path, folder: Path, llvm: Llvm) -> Path:
    original = pocl.parents[2] / "share" / "pocl"
    libraries, data = folder / "lib" / pocl.parent.name, folder / "share" / "pocl"
    shutil.rmtree(libraries, ignore_errors=True)
    shutil.rmtree(data, ignore_errors=True)
    libraries.mkdir(parents=True)
    for name in (LIBRARY, "libpocl.so.2", "pocl"):
        (libraries / name).symlink_to(pocl.parent / name)

    built_ins = BuiltIns(original / "include")
    shutil.copytree(original / "include", data / "include")
    header = data / "include" / "opencl-c.h"
    header.write_text(built_ins.trim_header(read(header)))
    for source in original.glob("*.bc"):
        # PoCL reads only the one for this processor, which is seldom an older one.
        if "x86" not in source.stem or source.stem.endswith(("-avx2", "-avx512")):
            llvm.trim_library(source, data / source.name, built_ins)
        else:
            (data / source.name).symlink_to(source)
    return libraries


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    native = find_pocl(Path("/"))
    chosen = find_pocl(Path(sys.argv[2]).resolve()) if len(sys.argv) == 3 else native
    if native and chosen:
        print(make_view(chosen, Path(sys.argv[1]).resolve(), Llvm(native)))
