// Each family's defaults. The tiles that a family lists are ranked for each layer in product.c.
#include "base/numbers.h"
#include "ops/target.h"

#include <string.h>

#define TILE(...)                                                                                  \
    { CT_TILE(__VA_ARGS__) }
#define LOCAL(rows, columns, slice, group_rows, group_columns, copies)                             \
    { CT_TILE(rows, columns, 4, slice, group_rows, group_columns), .buffers = (copies) }

// AVX-512 has 32 registers of 16 floats, AVX 16 of 8, and SSE 16 of 4. Each width has a tile that
// nearly fills them, and narrower ones for layers with few channels.
static const ct_tile cpu_tiles[] = {
    TILE(6, 64, 16, 2, 0, 1), TILE(8, 32, 16, 2, 0, 1), TILE(8, 16, 16, 2, 0, 1),
    TILE(6, 16, 8, 4, 0, 1),  TILE(4, 24, 8, 2, 0, 1),  TILE(8, 8, 8, 2, 0, 1),
    TILE(6, 8, 4, 2, 0, 1),   TILE(8, 4, 4, 2, 0, 1),   {0},
};

// Midgard halves a core's threads above 4 registers of 128 bits and again above 8, and spills above
// 16. With its operands and addresses, 2x4 floats take 7, and 4x4 would take 12. Only half8 fills a
// register with halves: two rows take 11 with their float sums, and four would spill.
static const ct_tile midgard_tiles[] = {
    TILE(2, 4, 4, 4, 16, 4),
    {.rows = 2,
     .columns = 8,
     .vector = 8,
     .depth = 8,
     .group_rows = 16,
     .group_columns = 4,
     .half_math = true},
    {0},
};

// Scalar lanes with 64 registers each: Bifrost, Valhall and Adreno. Desktop GPUs fall back to
// these.
static const ct_tile scalar_tiles[] = {TILE(4, 4, 4, 4, 16, 4), TILE(2, 4, 4, 4, 16, 4), {0}};

// Each list of local tiles goes from the largest down to those that give a small layer enough
// work-groups, and may end with one for few columns. Tiles with one buffer stage so much
// for each work-item that a second would cut the work-groups that a compute unit holds.

// On a large GPU this shortens a small layer's sums, without the launch that splitting them costs.
#define LAYERED                                                                                    \
    { CT_TILE(4, 4, 4, 64, 8, 8), .buffers = 1, .layers = 4 }

// NVIDIA from compute capability 6. ptxas gives 64 sums some 140 registers, so a compute unit would
// hold one work-group of 256, and stand idle at each barrier. It holds two or three of these.
static const ct_tile pascal_local_tiles[] = {
    LOCAL(16, 8, 8, 8, 16, 2),
    LOCAL(8, 8, 8, 16, 8, 2),
    LOCAL(8, 4, 16, 8, 16, 2),
    LAYERED,
    LOCAL(4, 4, 16, 8, 8, 1),
    LOCAL(4, 4, 8, 32, 4, 1),
    {0},
};

// Compute capability 5, and NVIDIA drivers that give none. Change these, and Fermi's, only for
// results from those cards.
static const ct_tile maxwell_local_tiles[] = {
    LOCAL(8, 8, 8, 16, 16, 2), LOCAL(8, 8, 8, 16, 8, 2), LOCAL(4, 4, 16, 16, 16, 2),
    LOCAL(4, 4, 16, 8, 8, 1),  LOCAL(4, 4, 8, 32, 4, 1), {0},
};

// A Fermi thread has 63 registers. Held to that, ptxas spills 32 sums inside the main loop, and
// spills tiles in which a work-item stages more of the left block than these do.
static const ct_tile fermi_local_tiles[] = {
    LOCAL(4, 4, 16, 16, 16, 2),
    LOCAL(4, 4, 8, 8, 8, 2),
    {0},
};

// 32 sums, for Intel's 64 floats in each lane at SIMD16.
static const ct_tile intel_local_tiles[] = {
    LOCAL(8, 4, 8, 16, 16, 2),
    LOCAL(4, 4, 16, 16, 16, 2),
    LOCAL(4, 4, 8, 8, 8, 2),
    LOCAL(4, 4, 8, 32, 4, 1),
    {0},
};

// The first has half a thread's registers for sums. As many sums in a sub-group of 16 spill.
static const ct_tile intel_sub_group_tiles[] = {
    TILE(16, 4, 4, 8, 2, 8), TILE(8, 4, 4, 8, 2, 8), {0}};

// GCN runs two waves at once up to 128 registers, which 64 sums just allow.
static const ct_tile amd_local_tiles[] = {
    LOCAL(8, 8, 8, 16, 16, 2),
    LOCAL(8, 8, 8, 16, 8, 2),
    LOCAL(4, 4, 16, 16, 16, 2),
    LAYERED,
    LOCAL(4, 4, 16, 8, 8, 1),
    LOCAL(4, 4, 8, 32, 4, 1),
    {0},
};

static const ct_tile no_tiles[] = {{0}};

// A launch is sized to take some tens of milliseconds on the family's slowest part, which leaves
// room under a two-second watchdog even for the generic kernels.
#define MOBILE(tiles, pixels, lanes, launch_work, sums)                                            \
    {                                                                                              \
        .tuned = true, .group_size = 64, .items_to_fill = 256, .launch_work_log2 = (launch_work),  \
        .depthwise_pixels = (pixels), .reduction_lanes = (lanes),                                  \
        .strided_lanes = {.group_rows = (lanes) / 4, .group_columns = 4}, .local_tiles = no_tiles, \
        .register_tiles = (tiles), .most_sums = (sums)                                             \
    }
#define DESKTOP(tiles, fill, launch_work, sums, ...)                                               \
    {                                                                                              \
        .tuned = true, .group_size = 128, .items_to_fill = (fill),                                 \
        .launch_work_log2 = (launch_work), .depthwise_pixels = 4, .reduction_lanes = 64,           \
        .strided_lanes = {.group_rows = 16, .group_columns = 8}, .local_tiles = (tiles),           \
        .register_tiles = scalar_tiles, .most_sums = (sums), __VA_ARGS__                           \
    }

static const ct_defaults families[CT_FAMILY_COUNT] = {
    [CT_GENERIC] = {.group_size = 64, .items_to_fill = 64, .launch_work_log2 = 24},
    [CT_CPU] = {.tuned = true,
                .cpu = true,
                .group_size = 1,
                .items_to_fill = 1,
                .depthwise_pixels = 4,
                .reduction_lanes = 1,
                .strided_lanes = {.group_rows = 1, .group_columns = 1},
                .local_tiles = no_tiles,
                .register_tiles = cpu_tiles},
    [CT_MIDGARD] = MOBILE(midgard_tiles, 2, 32, 25, 16),
    [CT_BIFROST] = MOBILE(scalar_tiles, 4, 32, 26, 16),
    [CT_ADRENO] = MOBILE(scalar_tiles, 4, 64, 26, 16),
    // A latency is its cycles times the lanes of a compute unit.
    [CT_FERMI] = DESKTOP(fermi_local_tiles, 512, 28, 16, .core = {1, 600 * 32}),
    [CT_NVIDIA] = DESKTOP(maxwell_local_tiles, 384, 30, 64, .core = {1, 400 * 128}),
    // Intel calls each execution unit a compute unit.
    [CT_INTEL] = DESKTOP(intel_local_tiles, 64, 26, 32, .core = {8, 300 * 8},
                         .sub_group_tiles = intel_sub_group_tiles),
    [CT_AMD] = DESKTOP(amd_local_tiles, 512, 28, 32, .core = {1, 500 * 64}),
};

// What the nvidia family becomes on later cards. Results from them belong here.
static const ct_defaults pascal = DESKTOP(pascal_local_tiles, 384, 30, 64, .core = {1, 500 * 128});
static const ct_balance pascal_balance = {35, 25, 3 << 18, 32};

// The CPU's are measured. A GPU's follow from the published rates of the family's part with the
// least bandwidth for its arithmetic, such as a 940M with DDR3.
static const ct_balance balances[CT_FAMILY_COUNT] = {
    [CT_CPU] = {14, 7, 1 << 19, 2},      [CT_MIDGARD] = {8, 8, 1 << 17, 2},
    [CT_BIFROST] = {16, 16, 1 << 18, 4}, [CT_ADRENO] = {20, 20, 1 << 20, 4},
    [CT_FERMI] = {24, 24, 1 << 18, 32},  [CT_NVIDIA] = {50, 50, 1 << 19, 32},
    [CT_INTEL] = {30, 30, 1 << 17, 32},  [CT_AMD] = {40, 40, 1 << 19, 32},
};

// The instruction is x86's, and only PoCL lets a kernel name it. Even the tuner must not try the
// kernel on an unknown compiler: its vectors of 32 elements make rusticl end the process.
static ct_byte_dot pair_dot(const ct_device *device, int vector) {
    const char *version = device->info.version;
    return (ct_byte_dot){device->quirks.trusted ? "pairs" : NULL,
                         vector >= 8 && strstr(version, "PoCL") && strstr(version, "x86_64"), ""};
}

ct_target ct_target_of(const cleat_context *context) {
    ct_target target = {.context = context,
                        .family = families[context ? context->family : CT_GENERIC],
                        .vector = 4,
                        .compute_units = 1,
                        .max_group_size = 1,
                        .max_buffer_size = UINT64_MAX};
    if (!context)
        return target;
    const ct_device *device = &context->device;
    if (target.family.cpu)
        target.vector =
            ct_power_of_two_below((int)CT_MIN(CT_MAX(device->info.vector_width, 4), 16));
    target.compute_units = (int)CT_MIN(CT_MAX(device->info.compute_units, 1), 1 << 16);
    target.max_group_size = device->max_group_size;
    target.sub_groups = device->sub_groups;
    target.local_memory = device->local_memory;
    target.max_buffer_size = context->max_buffer_size;
    target.balance = balances[context->family];
    if (context->family == CT_NVIDIA && device->compute_capability >= 6) {
        target.family = pascal;
        target.balance = pascal_balance;
    }
    target.spare_memory = CT_MIN(device->info.global_memory / 8, UINT64_C(160) << 20);
    target.max_launch_work = (double)context->max_launch_work;
    if (!context->max_launch_work && target.family.launch_work_log2)
        target.max_launch_work =
            (double)target.compute_units * (1 << target.family.launch_work_log2);
    target.byte_dot = target.family.cpu ? pair_dot(device, target.vector) : device->byte_dot;
    target.half_storage = context->precision == CLEAT_PRECISION_F16;
    target.half_math = target.half_storage && device->has_half_math;
    return target;
}
