// What the tiles share that cut a product into blocks: which block a work-group makes, and where
// the sums go.
//
// Several work-groups may split a block's slices between them. Each then leaves its sums in
// `partials`, for finish.cl. That is an argument, so it costs no further program.
// The kernel's file defines:
//   BLOCK_M, BLOCK_N  outputs of a block
//   SLICE             steps of the depth fetched at once
#ifndef BLOCKS_H
#define BLOCKS_H

#ifndef EPILOGUE_ROWS
#define EPILOGUE_ROWS 4
#endif
#include "product.h"

// `blocks` holds the panels, the blocks of rows, the slices, and the slices in one split.
#define BLOCK_PARAMETERS PRODUCT_PARAMETERS, int4 blocks, OUTPUT(partials), int splits

typedef struct block {
    int batch, first_row, panel, first_slice, slices;
    int part; // Counts the splits through the whole batch.
    // Set by DECLARE_RESULTS.
    bool split;
    global float *partials;
    int partials_stride;
} block;

// Without the local id, a compiler can see that the whole work-group has the same block.
#define DECLARE_BLOCK(name, group_size)                                                            \
    block name;                                                                                    \
    find_block(&name, (get_global_id(0) - get_local_id(0)) / (group_size), blocks, splits)

// This comes after the sums, so that it takes none of their registers.
#define DECLARE_RESULTS(name, b)                                                                   \
    DECLARE_EPILOGUE(name);                                                                        \
    b.split = splits > 1;                                                                          \
    b.partials = DATA(partials) + b.part * product_sizes.x * STRIDE(partials);                     \
    b.partials_stride = STRIDE(partials)

// Neighbouring work-groups take two blocks of rows from each panel in turn, so that those that run
// together find both operands in the cache, even on a device that holds only a few.
HELPER void find_block(block *b, uint group, int4 blocks, int splits) {
    uint count = blocks.x * blocks.y, part = group / count, index = group - part * count;
    uint band = index / (2 * blocks.x), rest = index - band * (2 * blocks.x);
    uint paired = 2 * band + 1 < (uint)blocks.y;
    b->first_row = (2 * band + (rest & paired)) * BLOCK_M;
    b->panel = rest >> paired;
    b->batch = part / splits;
    b->first_slice = (part - b->batch * splits) * blocks.w;
    b->slices = min(blocks.w, blocks.z - b->first_slice);
    b->part = part;
}

// As store_results, but `row` and `column` count within the block's own product, and may lie
// outside it.
HELPER void store_sums(floatv sums[EPILOGUE_ROWS], const product *p, const epilogue *e,
                       const block *b, int row, int column, int columns) {
    if (row >= p->rows || column >= p->columns)
        return;
    if (!b->split) {
        store_results(e, sums, b->batch * p->row_step + row, p->rows - row,
                      b->batch * p->column_step + column, columns);
        return;
    }
    global float *to = b->partials + (row * b->partials_stride + column);
#pragma unroll
    for (int i = 0; i < EPILOGUE_ROWS; i++, to += b->partials_stride)
        if (row + i < p->rows)
            write_lanes_float(sums[i], to, columns);
}

#endif
