#include "ops/pack.h"

#include "base/numbers.h"
#include "kernel_sources.h"

#include <string.h>

int64_t ct_packed_size(const ct_packing *packing) {
    return ct_round_up(packing->source.columns, packing->width) * packing->padded_depth;
}

bool ct_packing_fits(const ct_target *target, const ct_packing *packing) {
    int64_t elements = ct_saturating_product(ct_packed_size(packing), packing->source.batch);
    return elements <= CT_MAX_ELEMENTS &&
           (uint64_t)elements * cleat_dtype_size(packing->source.view.type.dtype) <=
               target->max_buffer_size;
}

static void emit_packing(ct_schedule *schedule, const ct_packing *packing, const ct_view *packed,
                         int vector) {
    const ct_matrix *source = &packing->source;
    bool transposed = source->column_stride != 1;
    int vectors = (int)ct_round_up(source->columns, packing->width) / vector;
    // A thread reads as many rows side by side as a first-level cache has ways.
    int steps = schedule->target.family.cpu ? 8 : 1,
        runs = ct_divide_up(packing->padded_depth, steps);
    int places = source->view.offset | source->depth_stride | source->batch_stride;

    ct_step *step = ct_add_step(schedule, &ct_pack_source, vector);
    ct_define(step, "TRANSPOSED", transposed);
    ct_define(step, "STEPS", steps);
    ct_define(step, "WHOLE", transposed || (vector == 4 && (places | source->columns) % 4 == 0));
    ct_pass_grid(schedule, step, transposed ? runs : vectors, transposed ? vectors : runs,
                 source->batch, 8.0 * vector * steps);
    ct_view from = ct_as_bits(&source->view), to = ct_as_bits(packed);
    ct_pass_input(step, "source", &from);
    ct_pass_output(step, "packed", &to);
    CT_PASS_INTS(step, source->depth, source->columns, packing->padded_depth, packing->width);
    CT_PASS_INTS(step, source->depth_stride, source->column_stride, source->batch_stride,
                 (int)ct_packed_size(packing));
}

void ct_describe_matrix(const ct_matrix *matrix, int64_t numbers[CT_MATRIX_NUMBERS]) {
    const int64_t all[CT_MATRIX_NUMBERS] = {
        matrix->view.offset,  matrix->batch,        matrix->depth,        matrix->columns,
        matrix->batch_stride, matrix->depth_stride, matrix->column_stride};
    memcpy(numbers, all, sizeof all);
}

// A constant or a transform that several steps read in the same way is packed once.
static int find_packed(const ct_schedule *schedule, const ct_packing *packing) {
    int64_t wanted[CT_MATRIX_NUMBERS], found[CT_MATRIX_NUMBERS];
    ct_describe_matrix(&packing->source, wanted);
    for (int i = schedule->blocks.count - 1; i > packing->source.view.block; i--) {
        const ct_block *block = &schedule->blocks.items[i];
        if (block->packed_from != packing->source.view.block ||
            block->packing.width != packing->width ||
            block->packing.padded_depth != packing->padded_depth)
            continue;
        ct_describe_matrix(&block->packing.source, found);
        if (memcmp(wanted, found, sizeof found) == 0)
            return i;
    }
    return 0;
}

ct_view ct_pack(ct_schedule *schedule, const ct_packing *packing, int vector) {
    const ct_view *source = &packing->source.view;
    int rows = (int)(ct_packed_size(packing) / packing->width) * packing->source.batch;
    cleat_shape shape = CLEAT_SHAPE(rows, packing->width);
    ct_block block = schedule->blocks.items[source->block];
    if (block.kind == CT_CONSTANT || block.transform.emit) {
        int known = find_packed(schedule, packing);
        if (known)
            return (ct_view){shape, known, 0, packing->width, source->type};
        block.packing = *packing;
        block.packed_from = source->block;
        block.elements = 0;
        block.type = source->type;
        ct_view packed = ct_add_block(schedule, &block, &shape);
        if (block.kind != CT_CONSTANT)
            block.transform.emit(schedule, &block.transform, packing, &packed, vector);
        return packed;
    }
    ct_view packed = ct_add_scratch(schedule, source->type, &shape);
    emit_packing(schedule, packing, &packed, vector);
    return packed;
}

int ct_add_transformed(ct_schedule *schedule, const ct_transform *transform,
                       const cleat_shape *shape) {
    ct_block block = schedule->blocks.items[transform->source.view.block];
    if (block.kind != CT_CONSTANT)
        block = (ct_block){.kind = CT_SCRATCH, .type = block.type};
    block.elements = 0;
    block.transform = *transform;
    return ct_add_block(schedule, &block, shape).block;
}

// With `size` a constant, this is a loop of loads and stores.
static inline void pack_panel(const ct_packing *packing, const char *from, char *to, int columns,
                              size_t size) {
    const ct_matrix *source = &packing->source;
    for (size_t k = 0; k < (size_t)source->depth; k++)
        for (size_t j = 0; j < (size_t)columns; j++)
            memcpy(to + (k * (size_t)packing->width + j) * size,
                   from + (k * (size_t)source->depth_stride + j * (size_t)source->column_stride) *
                              size,
                   size);
}

static void pack_on_host(const ct_packing *packing, const void *data, void *packed) {
    const ct_matrix *source = &packing->source;
    size_t size = cleat_dtype_size(source->view.type.dtype);
    char *to = packed;
    for (int batch = 0; batch < source->batch; batch++) {
        for (int first = 0; first < source->columns; first += packing->width) {
            int start =
                source->view.offset + batch * source->batch_stride + first * source->column_stride;
            const char *from = (const char *)data + (size_t)start * size;
            int count = CT_MIN(packing->width, source->columns - first);
            if (size == 4)
                pack_panel(packing, from, to, count, 4);
            else if (size == 2)
                pack_panel(packing, from, to, count, 2);
            else if (size == 1)
                pack_panel(packing, from, to, count, 1);
            else
                pack_panel(packing, from, to, count, size);
            to += (size_t)packing->padded_depth * (size_t)packing->width * size;
        }
    }
}

const void *ct_arrange_constant(ct_arena *scratch, const ct_block *block) {
    const void *data = block->data;
    const ct_transform *transform = &block->transform;
    size_t size = cleat_dtype_size(block->type.dtype);
    if (data && transform->make) {
        int64_t count =
            block->packing.width ? ct_elements(&block->packing.source.view.shape) : block->elements;
        void *values = ct_allocate(scratch, (size_t)count, size);
        if (!values)
            return NULL;
        transform->make(&transform->source, transform->size, data, values);
        data = values;
    }
    if (data && !block->packing.width)
        return data;
    void *arranged = ct_allocate(scratch, (size_t)block->elements, size);
    if (arranged && data)
        pack_on_host(&block->packing, data, arranged);
    return arranged;
}
