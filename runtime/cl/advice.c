#include "cl/advice.h"

#include "base/numbers.h"
#include "base/text.h"

// In these tables an empty entry means the one for CT_OS_OTHER.
typedef const char *const per_os[CT_OS_COUNT];
#define DEBIAN_AND_UBUNTU(text) [CT_OS_DEBIAN] = (text), [CT_OS_UBUNTU] = (text)

typedef struct remedy {
    const char *gpu;
    const char *words[3]; // One of them is in the name or the vendor of its OpenCL device.
    per_os install;
    const char *check; // Why an installed driver may show no device, other than on Windows.
} remedy;

#define DEVICE_GROUPS "your user is in the render and video groups"

static const remedy gpu_remedies[CT_GPU_KIND_COUNT] = {
    [CT_GPU_NVIDIA] =
        {"an NVIDIA GPU",
         {"nvidia", "geforce"},
         {[CT_OS_OTHER] = "NVIDIA's own driver",
          [CT_OS_DEBIAN] = "nvidia-driver and nvidia-opencl-icd, from non-free",
          [CT_OS_UBUNTU] = "the driver that `ubuntu-drivers devices` recommends",
          [CT_OS_FEDORA] = "akmod-nvidia and xorg-x11-drv-nvidia-cuda, from RPM Fusion",
          [CT_OS_ARCH] = "opencl-nvidia"},
         "the driver's release still supports this GPU, and that the kernel modules nvidia and "
         "nvidia_uvm are loaded, not nouveau"},
    [CT_GPU_AMD] = {"an AMD GPU",
                    {"amd", "advanced micro devices", "radeon"},
                    {[CT_OS_OTHER] = "Mesa's OpenCL driver or ROCm's",
                     DEBIAN_AND_UBUNTU("mesa-opencl-icd"),
                     [CT_OS_FEDORA] = "mesa-libOpenCL",
                     [CT_OS_ARCH] = "opencl-mesa",
                     [CT_OS_WINDOWS] = "AMD's own graphics driver"},
                    DEVICE_GROUPS ", that the kernel module amdgpu or radeon is loaded, and for "
                                  "Mesa that RUSTICL_ENABLE=radeonsi is set"},
    [CT_GPU_INTEL] = {"an Intel GPU",
                      {"intel"},
                      {[CT_OS_OTHER] = "Intel's compute runtime",
                       DEBIAN_AND_UBUNTU("intel-opencl-icd"),
                       [CT_OS_FEDORA] = "intel-opencl",
                       [CT_OS_ARCH] = "intel-compute-runtime",
                       [CT_OS_WINDOWS] = "Intel's own graphics driver"},
                      DEVICE_GROUPS
                      ", that the kernel module i915 or xe is loaded, and that the "
                      "driver's release supports this GPU (for older ones there are "
                      "Mesa with RUSTICL_ENABLE=iris, and before Broadwell, Beignet)"},
    [CT_GPU_MALI] = {"a Mali GPU",
                     {"mali"},
                     {"the board vendor's libmali, or Mesa's OpenCL driver"},
                     DEVICE_GROUPS ", and that libmali has its /dev/mali0, or Mesa has "
                                   "RUSTICL_ENABLE=panfrost"},
    [CT_GPU_ADRENO] = {"an Adreno GPU",
                       {"adreno", "qualcomm", "freedreno"},
                       {[CT_OS_OTHER] = "Qualcomm's OpenCL library, or Mesa's OpenCL driver",
                        [CT_OS_WINDOWS] = "Qualcomm's own graphics driver"},
                       DEVICE_GROUPS ", and that Qualcomm's library has its /dev/kgsl-3d0, or Mesa "
                                     "has RUSTICL_ENABLE=freedreno"},
    [CT_GPU_VIVANTE] = {"a Vivante GPU",
                        {"vivante", "verisilicon"},
                        {"the board vendor's Vivante driver"},
                        "the kernel module galcore is loaded, not etnaviv, and that your user may "
                        "open /dev/galcore"},
    [CT_GPU_VIDEOCORE] = {"a VideoCore GPU",
                          {"videocore", "v3d"},
                          {"VC4CL (up to Raspberry Pi 3) or Mesa's OpenCL driver (later models)"},
                          DEVICE_GROUPS ", and that VC4CL runs as root, or Mesa has "
                                        "RUSTICL_ENABLE=v3d"},
};

static const remedy cpu_remedy = {
    .install = {[CT_OS_OTHER] = "PoCL",
                DEBIAN_AND_UBUNTU("pocl-opencl-icd"),
                [CT_OS_FEDORA] = "pocl",
                [CT_OS_ARCH] = "pocl",
                [CT_OS_WINDOWS] = "PoCL or Intel's CPU runtime for OpenCL"},
    .check = "neither OCL_ICD_VENDORS nor POCL_DEVICES is set so as to hide it",
};

static per_os loaders = {
    [CT_OS_OTHER] = "an OpenCL ICD loader",
    DEBIAN_AND_UBUNTU("ocl-icd-libopencl1"),
    [CT_OS_FEDORA] = "ocl-icd",
    [CT_OS_ARCH] = "ocl-icd",
};

typedef struct dropped_gpu {
    const char *generation;
    per_os last_driver;
    uint16_t pci_ranges[5][2];
} dropped_gpu;

// By major compute capability, from 1. Model names are no guide: a GTX 670M is a Fermi, and a
// GTX 670MX a Kepler.
static const dropped_gpu dropped_nvidia_gpus[] = {
    {"Tesla",
     {"340"},
     {{0x0190, 0x019f}, {0x0400, 0x042f}, {0x05e0, 0x06ff}, {0x0840, 0x0cbf}, {0x10c0, 0x10df}}},
    {"Fermi",
     {[CT_OS_OTHER] = "390", [CT_OS_WINDOWS] = "390 (version 391.35 for a GeForce)"},
     {{0x06c0, 0x06df}, {0x0dc0, 0x0f1f}, {0x1040, 0x109f}, {0x1140, 0x117f}, {0x1200, 0x127f}}},
    {"Kepler",
     {[CT_OS_OTHER] = "470", [CT_OS_WINDOWS] = "470 (418 for a laptop's GeForce)"},
     {{0x0fc0, 0x103f}, {0x1180, 0x11ff}, {0x1280, 0x12bf}}},
};

// NULL unless the machine has one of those.
static const dropped_gpu *find_dropped_gpu(unsigned long pci_device, unsigned capability) {
    if (capability >= 1 && capability <= CT_COUNT(dropped_nvidia_gpus))
        return &dropped_nvidia_gpus[capability - 1];
    // From the newest, since one of Fermi's ranges lies inside one of Tesla's.
    for (int i = CT_COUNT(dropped_nvidia_gpus) - 1; i >= 0 && pci_device; i--) {
        const dropped_gpu *gpu = &dropped_nvidia_gpus[i];
        for (int k = 0; k < CT_COUNT(gpu->pci_ranges); k++)
            if (pci_device >= gpu->pci_ranges[k][0] && pci_device <= gpu->pci_ranges[k][1])
                return gpu;
    }
    return NULL;
}

static const char *entry_for(per_os entries, ct_os os) {
    return entries[os] ? entries[os] : entries[CT_OS_OTHER];
}

static bool serves(const cleat_device_info *device, const remedy *gpu) {
    if (device->type == CLEAT_DEVICE_CPU || device->problem)
        return false;
    for (int i = 0; i < CT_COUNT(gpu->words) && gpu->words[i]; i++)
        if (ct_contains_ignoring_case(device->name, gpu->words[i]) ||
            ct_contains_ignoring_case(device->vendor, gpu->words[i]))
            return true;
    return false;
}

// The most promising GPU that none of the devices stands for, or NULL.
static const remedy *unserved_gpu(const ct_hardware *hardware,
                                  const cleat_device_info *const *devices, int device_count) {
    for (int kind = 0; kind < CT_GPU_KIND_COUNT; kind++) {
        bool unserved = hardware->has_gpu[kind];
        for (int i = 0; i < device_count && unserved; i++)
            unserved = !serves(devices[i], &gpu_remedies[kind]);
        if (unserved)
            return &gpu_remedies[kind];
    }
    return NULL;
}

static const char *name_gpus(const ct_hardware *hardware, ct_arena *arena) {
    char text[256] = "";
    for (int kind = 0; kind < CT_GPU_KIND_COUNT; kind++)
        if (hardware->has_gpu[kind])
            ct_append(text, sizeof text, "%s%s", text[0] ? " and " : "", gpu_remedies[kind].gpu);
    return ct_format(arena, "%s", text);
}

// Some drivers withdraw their whole platform when they cannot reach the GPU.
static bool driver_may_be_installed(const ct_hardware *hardware, cleat_opencl_state state) {
    return state == CLEAT_OPENCL_NO_DRIVER ? hardware->driver_registered
                                           : state != CLEAT_OPENCL_NO_LOADER;
}

// `gpu` is NULL if the machine has none.
static const char *word_advice(const ct_hardware *hardware, ct_arena *arena,
                               cleat_opencl_state state, const remedy *gpu,
                               const dropped_gpu *dropped) {
    const remedy *chosen = gpu ? gpu : &cpu_remedy;
    bool windows = hardware->os == CT_OS_WINDOWS; // There the loader comes with each driver.
    char text[1024] = "";
    if (gpu)
        ct_append(text, sizeof text, "This machine has %s%s: install ", gpu->gpu,
                  state == CLEAT_OPENCL_READY ? " that no driver serves" : "");
    else
        ct_append(text, sizeof text, "This machine shows no GPU: to run on the CPU, install ");
    if (state == CLEAT_OPENCL_NO_LOADER && !windows)
        ct_append(text, sizeof text, "%s, then ", entry_for(loaders, hardware->os));
    if (dropped && gpu == &gpu_remedies[CT_GPU_NVIDIA])
        ct_append(text, sizeof text, "NVIDIA's driver of branch %s, the last for %s GPUs",
                  entry_for(dropped->last_driver, hardware->os), dropped->generation);
    else
        ct_append(text, sizeof text, "%s", entry_for(chosen->install, hardware->os));
    if (driver_may_be_installed(hardware, state))
        ct_append(text, sizeof text, ". If that is installed, check that %s",
                  windows && gpu ? "Device Manager shows the GPU enabled and working"
                                 : chosen->check);
    return ct_format(arena, "%s", text);
}

cleat_status ct_advise_on(const ct_hardware *hardware, ct_arena *arena, cleat_system_info *system,
                          const cleat_device_info *const *devices, unsigned nvidia_capability) {
    const dropped_gpu *dropped = find_dropped_gpu(hardware->nvidia_device, nvidia_capability);
    const remedy *gpu = unserved_gpu(hardware, devices, system->device_count);
    bool needed = gpu || system->state != CLEAT_OPENCL_READY;
    system->hardware = name_gpus(hardware, arena);
    system->advice = needed ? word_advice(hardware, arena, system->state, gpu, dropped) : NULL;
    system->last_driver =
        dropped ? ct_format(arena, "NVIDIA's last driver for %s GPUs is of branch %s",
                            dropped->generation, entry_for(dropped->last_driver, hardware->os))
                : NULL;
    if (!system->hardware || (needed && !system->advice) || (dropped && !system->last_driver))
        return CT_NO_MEMORY();
    return CLEAT_OK;
}

cleat_status ct_advise(ct_arena *arena, cleat_system_info *system,
                       const cleat_device_info *const *devices, unsigned nvidia_capability) {
    ct_hardware hardware = ct_find_hardware("");
    return ct_advise_on(&hardware, arena, system, devices, nvidia_capability);
}
