"""The devices that the imitation driver poses as, and the compilers that stand in for theirs."""

import json
from dataclasses import dataclass

from offline.compilers import Compiler, Gcn, Ocloc, Ptxas

HALF = "cl_khr_fp16"
INTEL_SUB_GROUPS = "cl_intel_subgroups cl_intel_subgroups_short"
NEO = f"{HALF} {INTEL_SUB_GROUPS} cl_intel_required_subgroup_size cl_khr_subgroups"
NVIDIA = "cl_nv_device_attribute_query"
ARM_DOT = "cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8"


@dataclass(frozen=True)
class Device:
    family: str
    name: str
    compute_units: int
    group_size: int
    local_kib: int
    extensions: str
    compilers: tuple[Compiler, ...] = ()
    capability: tuple[int, int] = (0, 0)

    def machine(self) -> str:
        """As FAKECL_MACHINE."""
        properties = {
            "NAME": self.name,
            "TYPE": "CL_DEVICE_TYPE_GPU",
            "VERSION": "OpenCL 1.2",
            "OPENCL_C_VERSION": "OpenCL C 1.2",
            "EXTENSIONS": self.extensions,
            "HALF_FP_CONFIG": 0b110 if HALF in self.extensions else 0,  # Rounding and infinities.
            "SUB_GROUP_SIZES_INTEL": [8, 16, 32],
            "MAX_COMPUTE_UNITS": self.compute_units,
            "MAX_WORK_GROUP_SIZE": self.group_size,
            "MAX_WORK_ITEM_SIZES": [self.group_size] * 3,
            "LOCAL_MEM_SIZE": self.local_kib << 10,
            "MAX_CONSTANT_BUFFER_SIZE": 64 << 10,
            "MAX_MEM_ALLOC_SIZE": 256 << 20,
            "COMPUTE_CAPABILITY_MAJOR_NV": self.capability[0],
            "COMPUTE_CAPABILITY_MINOR_NV": self.capability[1],
        }
        return json.dumps([{"devices": [{f"CL_DEVICE_{k}": v for k, v in properties.items()}]}])


# A family has several rows where its devices' extensions or sizes lead to different kernels.
DEVICES = [
    Device("midgard", "Mali-T860", 4, 256, 32, HALF),
    Device("bifrost", "Mali-G72", 12, 384, 32, HALF),
    Device("bifrost", "Mali-G610", 4, 1024, 32, f"{HALF} {ARM_DOT}"),
    Device("adreno", "Adreno 650", 3, 1024, 32, f"{HALF} cl_qcom_dot_product8"),
    Device("fermi", "GTX 560M", 4, 1024, 48, NVIDIA, (Ptxas(63),), (2, 1)),
    Device("nvidia", "940M", 3, 1024, 48, NVIDIA, (Ptxas(255),), (5, 0)),
    Device("nvidia", "GTX 1060", 10, 1024, 48, NVIDIA, (Ptxas(255),), (6, 1)),
    Device("nvidia", "H100", 132, 1024, 48, NVIDIA, (Ptxas(255),), (9, 0)),
    Device("intel", "Intel Beignet", 20, 512, 64, INTEL_SUB_GROUPS, (Ocloc("bdw"),)),
    Device("intel", "Intel NEO", 24, 256, 64, NEO, (Ocloc("bdw"), Ocloc("tgllp"))),
    Device("amd", "Radeon GCN", 8, 256, 32, HALF, (Gcn(256),)),
]
