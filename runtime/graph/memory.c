// The memory plan. Scratch blocks go in from the largest, each at the lowest place that is free for
// as long as it lives; a block that fits no pool starts another.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "graph/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// In bytes: a cache line on most devices, and enough for the widest vector.
enum { BLOCK_ALIGNMENT = 128 };

static int64_t extent(const ct_block *block) {
    return ct_round_up(CT_MAX(ct_block_bytes(block), 1), BLOCK_ALIGNMENT);
}

// By layer rather than by step, so that a layer can be run again by itself.
static void find_lifetimes(ct_schedule *schedule) {
    for (int i = 0; i < schedule->blocks.count; i++)
        schedule->blocks.items[i].first_layer = schedule->blocks.items[i].last_layer = -1;
    for (int i = 0; i < schedule->steps.count; i++) {
        const ct_step *step = &schedule->steps.items[i];
        for (int j = 0; j < step->argument_count; j++) {
            if (step->arguments[j].kind != CT_BUFFER)
                continue;
            ct_block *block = &schedule->blocks.items[step->arguments[j].block];
            if (block->first_layer < 0)
                block->first_layer = step->layer;
            block->last_layer = step->layer;
        }
    }
}

// Kernels count from the start of the buffer, in the block's own elements.
static bool fits_at(const cleat_plan *plan, const ct_block *block, int64_t offset) {
    uint64_t reach = (uint64_t)CT_MAX_ELEMENTS * cleat_dtype_size(block->type.dtype);
    return (uint64_t)(offset + ct_block_bytes(block)) <=
           CT_MIN(plan->schedule.target.max_buffer_size, reach);
}

static cleat_status check_fits(const cleat_plan *plan, const char *name, uint64_t bytes) {
    char what[256] = "a tensor";
    if (name && *name)
        snprintf(what, sizeof what, "the tensor \"%.200s\"", name);
    return ct_buffer_check_size(bytes, plan->schedule.target.max_buffer_size, what);
}

// Puts the block at `offset` of a pool, which is a new one if `pool` is the count of pools.
static cleat_status settle(cleat_plan *plan, ct_block *block, int pool, int64_t offset) {
    if (pool == plan->pools.count && !CT_APPEND(&plan->arena, &plan->pools))
        return CT_NO_MEMORY();
    ct_pool *home = &plan->pools.items[pool];
    home->kind = block->kind;
    home->bytes = CT_MAX(home->bytes, offset + ct_block_bytes(block));
    block->buffer = pool;
    block->offset = offset;
    return CLEAT_OK;
}

static cleat_status join_stores(cleat_plan *plan, ct_block *const *constants, int count) {
    for (int i = 0; i < count; i++)
        ct_take_fingerprint(constants[i]);
    for (;;) {
        int index = plan->pools.count;
        ct_store *store = ct_join_store(plan->context, constants, count, index);
        if (!store)
            return CLEAT_OK;
        ct_pool *pool = CT_APPEND(&plan->arena, &plan->pools);
        if (!pool) {
            ct_store_release(plan->context, store);
            return CT_NO_MEMORY();
        }
        *pool = (ct_pool){CT_CONSTANT, 0, ct_store_buffer(store), store};
        for (int i = 0; i < count; i++)
            if (constants[i]->resident && constants[i]->buffer == index)
                pool->bytes =
                    ct_round_up(pool->bytes, BLOCK_ALIGNMENT) + ct_block_bytes(constants[i]);
    }
}

// Some drivers allow a larger buffer than they can find in one piece, and weights need none.
static cleat_status place_constant(cleat_plan *plan, ct_block *block) {
    enum { LARGEST_POOL = 256 << 20 };
    for (int pool = 0; pool < plan->pools.count; pool++) {
        const ct_pool *home = &plan->pools.items[pool];
        int64_t offset = ct_round_up(home->bytes, BLOCK_ALIGNMENT);
        if (home->kind == CT_CONSTANT && !home->store && fits_at(plan, block, offset) &&
            offset + ct_block_bytes(block) <= LARGEST_POOL)
            return settle(plan, block, pool, offset);
    }
    return settle(plan, block, plan->pools.count, 0);
}

// blocks[0] up to blocks[count] are placed, and in order of pool and offset. The block after them
// is placed and joins that order.
static cleat_status place_scratch(cleat_plan *plan, ct_block **blocks, int count) {
    ct_block *block = blocks[count];
    int pool = 0;
    int64_t offset = 0;
    for (int i = 0; i < count; i++) {
        const ct_block *other = blocks[i];
        if (other->last_layer < block->first_layer || other->first_layer > block->last_layer ||
            other->buffer < pool)
            continue;
        if (other->buffer > pool || offset + extent(block) <= other->offset)
            break;
        offset = CT_MAX(offset, other->offset + extent(other));
        if (!fits_at(plan, block, offset))
            pool++, offset = 0;
    }
    CT_TRY(settle(plan, block, pool, offset));
    for (; count > 0 && (blocks[count - 1]->buffer != pool ? blocks[count - 1]->buffer > pool
                                                           : blocks[count - 1]->offset > offset);
         count--)
        blocks[count] = blocks[count - 1];
    blocks[count] = block;
    return CLEAT_OK;
}

// Scratch before constants, so that its pools are the first; then the largest, then the earliest.
static int compare_blocks(const void *left, const void *right) {
    const ct_block *a = *(ct_block *const *)left, *b = *(ct_block *const *)right;
    if (a->kind != b->kind)
        return a->kind == CT_SCRATCH ? -1 : 1;
    if (a->kind == CT_SCRATCH && ct_block_bytes(a) != ct_block_bytes(b))
        return ct_block_bytes(a) > ct_block_bytes(b) ? -1 : 1;
    if (a->first_layer != b->first_layer)
        return a->first_layer < b->first_layer ? -1 : 1;
    return (a > b) - (a < b);
}

cleat_status ct_place_blocks(cleat_plan *plan) {
    ct_schedule *schedule = &plan->schedule;
    find_lifetimes(schedule);
    ct_block **blocks = CT_NEW(&plan->arena, ct_block *, schedule->blocks.count);
    if (!blocks)
        return CT_NO_MEMORY();
    int count = 0;
    for (int i = 0; i < schedule->blocks.count; i++) {
        ct_block *block = &schedule->blocks.items[i];
        if (block->kind == CT_EXTERNAL || block->first_layer < 0)
            continue;
        CT_TRY(check_fits(plan, block->name, (uint64_t)ct_block_bytes(block)));
        blocks[count++] = block;
    }
    qsort(blocks, (size_t)count, sizeof(ct_block *), compare_blocks);
    int placed = 0;
    for (; placed < count && blocks[placed]->kind == CT_SCRATCH; placed++)
        CT_TRY(place_scratch(plan, blocks, placed));
    if (plan->context)
        CT_TRY(join_stores(plan, blocks + placed, count - placed));
    for (; placed < count; placed++)
        if (!blocks[placed]->resident)
            CT_TRY(place_constant(plan, blocks[placed]));
    return CLEAT_OK;
}

cleat_status cleat_plan_memory(const cleat_plan *plan, cleat_memory_info *memory) {
    CT_REQUIRE(plan);
    CT_REQUIRE(memory);
    cleat_memory_info info = {.buffer_count = (uint64_t)plan->pools.count};
    for (int i = 0; i < plan->pools.count; i++) {
        uint64_t bytes = (uint64_t)plan->pools.items[i].bytes;
        *(plan->pools.items[i].kind == CT_CONSTANT ? &info.weights : &info.scratch) += bytes;
        info.largest_buffer = CT_MAX(info.largest_buffer, bytes);
    }
    for (int i = 0; i < ct_all_ports(plan); i++) {
        uint64_t bytes = plan->ports[i].idle ? 0 : ct_buffer_bytes(&plan->ports[i].desc);
        *(i < plan->port_count ? &info.inputs_outputs : &info.scratch) += bytes;
        info.largest_buffer = CT_MAX(info.largest_buffer, bytes);
    }
    return ct_write_descriptor(memory, &info, sizeof info);
}
