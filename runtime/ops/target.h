// What kernels are shaped for: a family's defaults, within a device's limits.
#ifndef CT_OPS_TARGET_H
#define CT_OPS_TARGET_H

#include "cl/context.h"

// The parameters of a variant. Each variant says which it reads.
typedef struct ct_tile {
    int rows, columns; // The outputs of one work-item.
    int vector;        // Lanes in a vector.
    int depth;         // Steps of a sum taken at once.
    int group_rows;    // Work-items along the rows, or those that share one sum.
    int group_columns; // Work-items along the columns.
    bool half_math;    // It multiplies halves as halves.
    int buffers;       // Copies of what is staged in local memory.
    int layers;        // Work-items of one group that share each sum of a block.
    int splits;        // Work-groups that share each sum.
} ct_tile;

// Further fields may follow by name.
#define CT_TILE(tile_rows, tile_columns, lanes, steps, along_rows, along_columns)                  \
    .rows = (tile_rows), .columns = (tile_columns), .vector = (lanes), .depth = (steps),           \
    .group_rows = (along_rows), .group_columns = (along_columns)

// What runs a work-group, in a family that has local tiles.
typedef struct ct_core {
    int units;   // Its compute units, as the driver counts them.
    int latency; // The multiply-adds that one of those could issue while a global load arrives.
} ct_core;

// Lists of tiles end with one of no rows.
typedef struct ct_defaults {
    bool tuned; // False leaves only the generic variants.
    // Work-groups of one work-item, which loops over a box of cells, as a thread would.
    bool cpu;
    int group_size;        // For kernels whose work-items are independent.
    int items_to_fill;     // Work-items that keep one compute unit busy.
    int launch_work_log2;  // Multiply-adds in one launch, for each compute unit; 0 for no limit.
    int depthwise_pixels;  // For each work-item.
    int most_sums;         // That a work-item of a GPU holds, where its tiles are not listed.
    int reduction_lanes;   // Work-items that share a sum along contiguous memory.
    ct_tile strided_lanes; // The work-group for sums across contiguous memory.
    ct_core core;
    const ct_tile *local_tiles, *register_tiles;
    const ct_tile *sub_group_tiles; // NULL for none.
} ct_defaults;

// What else takes time, in multiply-adds at the speed of the whole device's tiles.
typedef struct ct_balance {
    int filter_float;  // Reading a weight from memory.
    int scratch_float; // Writing or reading a value between two launches.
    int launch;        // For each compute unit.
    int rows;          // A product takes as long as if its rows were a multiple of this.
} ct_balance;

typedef struct ct_target {
    const cleat_context *context; // For its preferences. It may be NULL.
    ct_choice
        preferred; // For every layer, in place of the context's preferences, if it has a name.
    ct_defaults family;
    ct_balance balance;
    int vector; // Floats in the widest vector that pays.
    int compute_units;
    int max_group_size;
    ct_sub_groups sub_groups;
    uint64_t local_memory;
    uint64_t max_buffer_size;
    uint64_t spare_memory;  // That a plan may spend on faster forms of weights, or on split sums.
    double max_launch_work; // 0 for no limit.
    bool half_storage;      // The precision is f16.
    bool half_math;         // And the device has cl_khr_fp16.
    ct_byte_dot byte_dot;
    bool fixed_offsets; // No run moves a tensor from the offset that the plan was made for.
    bool every_tile;    // Variants offer all that the tuner may try, under names that say it all.
} ct_target;

// With a NULL context: the generic family on a device without limits.
ct_target ct_target_of(const cleat_context *context);

// Whether a work-item has no more than 64 floats of registers.
static inline bool ct_has_few_registers(const ct_target *target) {
    return !target->family.cpu && target->family.most_sums <= 16;
}

typedef struct ct_tiles {
    ct_tile items[256];
    int count;
} ct_tiles;
// A CPU's registers of that many floats.
static inline int ct_cpu_registers(int vector) {
    return vector == 16 ? 32 : 16;
}
ct_tiles ct_register_tiles(const ct_target *target);
ct_tiles ct_local_tiles(const ct_target *target);
ct_tiles ct_sub_group_tiles(const ct_target *target);

#endif
