"""Registers and spills, from the offline compilers. Each takes preprocessed OpenCL C."""

import math
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from offline.tools import HERE, Cache, Failure, Missing, identity, run

LIBCLC_FOLDERS = ["/usr/lib/clc", "/usr/share/clc", "/usr/lib64/clc"]


@dataclass(frozen=True)
class Usage:
    registers: int  # The 32-bit registers of one work-item.
    spilled_bytes: int  # All of its private memory that is not registers, arrays included.
    detail: str = ""


def number(pattern: str, report: str) -> int:
    match = re.search(pattern, report)
    if not match:
        raise Failure(f'the compiler\'s report has nothing like "{pattern}"')
    return int(match[1])


def clang_command(library: str, *target: str) -> list[str]:
    paths = [Path(folder, library) for folder in LIBCLC_FOLDERS if Path(folder, library).exists()]
    if not paths:
        raise Missing(f"libclc's {library} is absent: install the libclc of clang's version")
    command = ["clang", "-x", "cl", "-cl-std=CL1.1", "-O3", "-w", "-S", "-o", "-", *target]
    for option in ["-cl-ext=+cl_khr_fp16", "-mlink-builtin-bitcode", str(paths[0])]:
        command += ["-Xclang", option]
    # Or each helper would be compiled again, as a function that nobody calls.
    return [*command, "-Dalways_inline=always_inline,internal_linkage", "-"]


def with_native_halves(source: str) -> str:
    return (HERE / "native_halves.h").read_text() + re.sub(
        r"\b(vloada?_half\d*|vstorea?_half\d*_rte)\b", r"native_\1", source
    )


def refuse_calls(assembly: str, instruction: str) -> None:
    if re.search(rf"^\s*(@\S+\s+)?{instruction}\b", assembly, re.MULTILINE):
        names = ", ".join(sorted(set(re.findall(r"\b_Z\d\w+", assembly)))) or "a helper"
        raise Failure(f"calls are left, which would hide registers: {names}")


@dataclass(frozen=True)
class Ptxas:
    """clang's PTX through NVIDIA's assembler, for the oldest chip that CUDA 13 knows."""

    limit: int

    @property
    def name(self) -> str:
        return f"ptxas/{self.limit}"

    def measure(self, cache: Cache, source: str) -> Usage:
        chip = "-march=sm_61" if "dp4a" in source else "-march=sm_50"
        front = clang_command("nvptx64--nvidiacl.bc", "-target", "nvptx64--nvidiacl", chip)
        back = ["ptxas", "-v", "-arch=sm_75", "-o", os.devnull]
        # ptxas spends what it is offered, so at the hardware's limit it chooses, as in the driver.
        back += [f"-maxrregcount={self.limit}"] if self.limit < 255 else []
        source = with_native_halves(source)

        def assemble() -> str:
            ptx = cache.get([identity("clang"), front, source], lambda: run(front, source).stdout)
            refuse_calls(ptx, "call")
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "kernel.ptx").write_text(ptx)
                return run([*back, "kernel.ptx"], folder=folder).stderr

        report = cache.get([identity("clang"), identity("ptxas"), front, back, source], assemble)
        report = report.partition("Compiling entry function")[2]
        frame = number(r"(\d+) bytes stack frame", report)
        is_array = frame > 0 and number(r"(\d+) bytes spill stores", report) == 0
        return Usage(number(r"Used (\d+) registers", report), frame, "array" if is_array else "")


@dataclass(frozen=True)
class Gcn:
    """LLVM's own back end, which Mesa and AMD's drivers use, for the first GCN chip."""

    limit: int

    @property
    def name(self) -> str:
        return f"tahiti/{self.limit}"

    def measure(self, cache: Cache, source: str) -> Usage:
        command = clang_command(
            "tahiti-amdgcn-mesa-mesa3d.bc",
            *["-target", "amdgcn-mesa-mesa3d", "-mcpu=tahiti", "-nogpulib"],
            f"-Dkernel=__kernel __attribute__((amdgpu_num_vgpr({self.limit})))",
        )
        source = with_native_halves(source)

        def compile_kernel() -> str:
            assembly = run(command, source).stdout
            refuse_calls(assembly, "s_swappc_b64")
            return assembly.partition("; Kernel info:")[2]

        report = cache.get([identity("clang"), command, source], compile_kernel)
        return Usage(
            number(r"NumVgprs: (\d+)", report),
            number(r"ScratchSize: (\d+)", report),
            str(number(r"Occupancy: (\d+)", report)) + " waves",
        )


@dataclass(frozen=True)
class Ocloc:
    """Intel's compiler. A thread has 4 KiB of registers, which the compiler divides among 8, 16 or
    32 work-items, so the figure is the share that it settled on."""

    name: str

    def measure(self, cache: Cache, source: str) -> Usage:
        command = ["ocloc", "compile", "-file", "kernel.cl", "-device", self.name]
        wanted = r"(?:PerThread\w+ ?=|Largest\w+ =|//\.spill size) \d+"

        def compile_kernel() -> str:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "kernel.cl").write_text(source)
                dump = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": folder}
                run(command, folder=folder, variables=dump)
                paths = [*Path(folder).glob("*.cos"), *Path(folder).glob("*.asm")]
                return "\n".join(re.findall(wanted, "".join(map(Path.read_text, paths))))

        report = cache.get([identity("ocloc"), command, wanted, source], compile_kernel)
        lanes = number(r"LargestCompiledSIMDSize = (\d+)", report)
        arrays = sum(map(int, re.findall(r"PerThreadPrivateMemorySize ?= (\d+)", report)))
        # Scratch space comes in whole kilobytes. The assembly gives the exact size of a spill.
        sizes = re.findall(r"spill size (\d+)", report)
        sizes = sizes or re.findall(r"PerThreadScratchSpace = (\d+)", report)
        spilled = math.ceil(max(map(int, sizes), default=0) / lanes)
        return Usage(1024 // lanes, spilled + arrays, f"SIMD{lanes}")


Compiler = Ptxas | Gcn | Ocloc
