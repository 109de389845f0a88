// The GPUs and the distribution that the operating system shows without any help from OpenCL, from
// hardware_posix.c or hardware_windows.c.
#ifndef CT_BASE_HARDWARE_H
#define CT_BASE_HARDWARE_H

#include <stdbool.h>

// Of two GPUs in one machine, the earlier kind is likely to be the faster.
typedef enum ct_gpu_kind {
    CT_GPU_NVIDIA,
    CT_GPU_AMD,
    CT_GPU_INTEL,
    CT_GPU_MALI,
    CT_GPU_ADRENO,
    CT_GPU_VIVANTE,
    CT_GPU_VIDEOCORE,
    CT_GPU_KIND_COUNT,
} ct_gpu_kind;

// A derived distribution counts as the one whose packages it uses.
typedef enum ct_os {
    CT_OS_OTHER,
    CT_OS_DEBIAN,
    CT_OS_UBUNTU,
    CT_OS_FEDORA,
    CT_OS_ARCH,
    CT_OS_WINDOWS,
    CT_OS_COUNT,
} ct_os;

typedef struct ct_hardware {
    ct_os os;
    bool has_gpu[CT_GPU_KIND_COUNT];
    unsigned long nvidia_device; // The PCI number of an NVIDIA GPU, or 0.
    bool driver_registered;      // Some OpenCL driver has left its file for the loader to find.
} ct_hardware;

// Opens no device, so a sleeping GPU sleeps on. What cannot be read counts as absent. `root` goes
// before every path, and is "" for the real machine; Windows has no use for it.
ct_hardware ct_find_hardware(const char *root);

// Notes a PCI display device. Those of other vendors (QEMU, VMware, Hyper-V, ASPEED, Matrox) are
// virtual machines' and servers' adapters, which cannot compute, and so are two of ATI's.
static inline void ct_note_pci_display(ct_hardware *hardware, unsigned long vendor,
                                       unsigned long device) {
    enum { NVIDIA = 0x10de, AMD = 0x1002, INTEL = 0x8086, RAGE_XL = 0x4752, ES1000 = 0x515e };
    hardware->has_gpu[CT_GPU_NVIDIA] |= vendor == NVIDIA;
    if (vendor == NVIDIA)
        hardware->nvidia_device = device;
    hardware->has_gpu[CT_GPU_AMD] |= vendor == AMD && device != RAGE_XL && device != ES1000;
    hardware->has_gpu[CT_GPU_INTEL] |= vendor == INTEL;
}

#endif
