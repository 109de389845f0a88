// What a driver says about one device.
#ifndef CT_CL_DEVICE_H
#define CT_CL_DEVICE_H

#include "cl/api.h"
#include "cl/family.h"

// No platform or context has more, and a broken driver may report any number.
enum { CT_MOST_DEVICES = 64 };

// A way to multiply and add four pairs of bytes at once.
typedef struct ct_byte_dot {
    const char *name;    // DOT in kernels/dot_steps.h, or NULL.
    bool fast;           // The driver does not just imitate it.
    const char *options; // For the compiler.
} ct_byte_dot;

// Of cl_intel_subgroups.
typedef struct ct_sub_groups {
    bool present;
    unsigned sizes; // The sum of those that a kernel may require, which are powers of two.
} ct_sub_groups;

typedef struct ct_device {
    cleat_device_info info;
    cl_device_id id;
    cl_platform_id platform;
    const char *platform_version;
    ct_family family;
    ct_quirks quirks;
    unsigned compute_capability; // NVIDIA's major number, or 0 where the driver gives none.
    // The limits to work within: the driver's, or the specification's least where it gives none.
    int max_group_size; // Of a one-dimensional launch.
    uint64_t max_buffer_size;
    uint64_t local_memory;
    int max_argument_bytes;
    int pointer_bytes;
    bool has_long;
    bool has_stack;     // A work-item may have hundreds of KiB of private memory, as a thread does.
    bool has_half_math; // It rounds to the nearest, and overflows to infinity.
    ct_byte_dot byte_dot;
    ct_sub_groups sub_groups;
} ct_device;

// Fails only for want of host memory. `platform` may be NULL.
cleat_status ct_device_query(ct_arena *arena, const ct_api *api, cl_platform_id platform,
                             cl_device_id id, ct_device *device);

// A platform's text property without outer spaces: "" if it is unknown, NULL if memory ran out.
const char *ct_platform_text(ct_arena *arena, const ct_api *api, cl_platform_id platform,
                             cl_platform_info property);

#endif
