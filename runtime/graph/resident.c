#include "graph/resident.h"

#include "base/numbers.h"
#include "base/system.h"
#include "cl/buffer.h"
#include "ops/pack.h"

#include <string.h>

typedef struct resident {
    uint64_t fingerprint[2];
    int64_t offset;
} resident;

// The list and the references are under the global lock, because a garbage collector may destroy a
// plan on any thread.
struct ct_store {
    ct_arena arena;
    ct_store *next;
    int references;
    cl_mem buffer;
    int64_t bytes;
    CT_LIST(resident) residents;
};

// Two unrelated hashes. Each step of either can be undone, so a single changed word always shows.
static void mix(uint64_t state[2], const void *data, size_t size) {
    uint64_t first = state[0], second = state[1];
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const char *)data + at, sizeof word);
        else
            memcpy(&word, (const char *)data + at, size - at);
        first = (first ^ word) * UINT64_C(0x9E3779B97F4A7C15);
        first ^= first >> 32;
        second = (second + word) * UINT64_C(0xD6E8FEB86659FD93);
        second ^= second >> 29;
    }
    state[0] = first;
    state[1] = second;
}

void ct_take_fingerprint(ct_block *block) {
    const ct_packing *packing = &block->packing;
    const ct_transform *transform = &block->transform;
    size_t size = cleat_dtype_size(block->type.dtype);
    int64_t count = transform->make  ? ct_elements(&transform->source.view.shape)
                    : packing->width ? ct_elements(&packing->source.view.shape)
                                     : block->elements;
    int64_t matrices[2][CT_MATRIX_NUMBERS];
    ct_describe_matrix(&packing->source, matrices[0]);
    ct_describe_matrix(&transform->source, matrices[1]);
    const int64_t layout[] = {block->elements, (int64_t)size,         block->data != NULL,
                              packing->width,  packing->padded_depth, transform->size};
    block->fingerprint[0] = block->fingerprint[1] = 1;
    mix(block->fingerprint, layout, sizeof layout);
    mix(block->fingerprint, matrices, sizeof matrices);
    if (block->data)
        mix(block->fingerprint, block->data, (size_t)count * size);
}

static const resident *find_in(const ct_store *store, const ct_block *block) {
    for (int i = 0; i < store->residents.count && !block->resident; i++)
        if (memcmp(store->residents.items[i].fingerprint, block->fingerprint,
                   sizeof block->fingerprint) == 0)
            return &store->residents.items[i];
    return NULL;
}

// A plan keeps the whole store alive, which a few zeros in common would not be worth.
static bool is_worth_joining(const ct_store *store, ct_block *const *constants, int count) {
    enum { MOST_WASTE = 8 };
    int64_t shared = 0;
    for (int i = 0; i < count; i++)
        shared += find_in(store, constants[i]) ? ct_block_bytes(constants[i]) : 0;
    return shared > 0 && shared >= store->bytes / MOST_WASTE;
}

ct_store *ct_join_store(cleat_context *context, ct_block *const *constants, int count, int pool) {
    ct_global_lock();
    ct_store *store = context->stores;
    while (store && !is_worth_joining(store, constants, count))
        store = store->next;
    if (store)
        store->references++;
    ct_global_unlock();
    for (int i = 0; store && i < count; i++) {
        const resident *found = find_in(store, constants[i]);
        if (found) {
            constants[i]->resident = true;
            constants[i]->buffer = pool;
            constants[i]->offset = found->offset;
        }
    }
    return store;
}

cl_mem ct_store_buffer(const ct_store *store) {
    return store->buffer;
}

cleat_status ct_store_create(cleat_context *context, const ct_schedule *schedule, int pool,
                             cl_mem buffer, ct_store **store) {
    ct_store *made = ct_allocate_owner(sizeof *made);
    if (!made)
        return CT_NO_MEMORY();
    for (int i = 0; i < schedule->blocks.count; i++) {
        const ct_block *block = &schedule->blocks.items[i];
        if (block->kind != CT_CONSTANT || block->first_layer < 0 || block->buffer != pool)
            continue;
        resident *added = CT_APPEND(&made->arena, &made->residents);
        if (!added) {
            ct_arena_free(&made->arena);
            return CT_NO_MEMORY();
        }
        *added = (resident){{block->fingerprint[0], block->fingerprint[1]}, block->offset};
        made->bytes += ct_block_bytes(block);
    }
    made->buffer = buffer;
    made->references = 1;
    ct_global_lock();
    made->next = context->stores;
    context->stores = made;
    ct_global_unlock();
    *store = made;
    return CLEAT_OK;
}

void ct_store_release(cleat_context *context, ct_store *store) {
    ct_global_lock();
    bool last = --store->references == 0;
    ct_store **link = &context->stores;
    while (*link != store)
        link = &(*link)->next;
    if (last)
        *link = store->next;
    ct_global_unlock();
    if (last) {
        ct_buffer_destroy(context, store->buffer);
        ct_arena_free(&store->arena);
    }
}
