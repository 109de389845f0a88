// Which kernel family a device belongs to, and the faults its driver is known for.
#ifndef CT_CL_FAMILY_H
#define CT_CL_FAMILY_H

#include <cleat/device.h>

// What each family's kernels look like is in ops/families.c.
typedef enum ct_family {
    CT_GENERIC,
    CT_CPU,
    CT_MIDGARD,
    CT_BIFROST,
    CT_ADRENO,
    CT_FERMI,
    CT_NVIDIA,
    CT_INTEL,
    CT_AMD,
    CT_FAMILY_COUNT,
} ct_family;

// `compute_capability` is NVIDIA's major number, or 0 where the driver gives none.
ct_family ct_family_of(const cleat_device_info *device, unsigned compute_capability);

cleat_status ct_family_named(const char *name, ct_family *family);

// Whether the device is an integrated GPU whose driver does not say so.
bool ct_hides_shared_memory(const cleat_device_info *device, ct_family family);

// These follow the device, whichever family is forced on it.
typedef struct ct_quirks {
    int flush_interval;      // Flush after this many launches; 0 leaves it to the driver.
    bool check_every_launch; // Ask each launch's event whether it failed.
    int max_groups;          // Work-groups in one launch; 0 for no limit.
    bool trusted;            // Variants are not checked, unless the user asks.
    const char *summary;
} ct_quirks;

ct_quirks ct_quirks_of(const cleat_device_info *device, const char *platform_version,
                       ct_family family);

#endif
