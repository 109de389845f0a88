// Winograd's 3 x 3 convolution: a batch of products, by one of GEMM's own candidates, between two
// transforms. The variant reads a tile's rows as the side of a square of outputs, and its depth as
// inner.h does.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/epilogue.h"
#include "ops/inner.h"
#include "ops/pack.h"
#include "ops/patches.h"
#include "ops/winograd_filter.h"

static bool has_constant_filter(const ct_schedule *schedule, const ct_problem *problem) {
    return schedule->blocks.items[problem->inputs[CT_WEIGHTS].block].kind == CT_CONSTANT;
}

static ct_patches patches_of(const ct_schedule *schedule, const ct_problem *problem, int size) {
    return ct_patches_of(&schedule->target, problem->operation, problem->inputs, &problem->output,
                         size);
}

// The products of one part.
static ct_inner describe_products(const ct_schedule *schedule, const ct_problem *problem,
                                  const ct_patches *p, int patches) {
    bool transposed = ct_conv_product(problem).weights.depth_stride == 1;
    return (ct_inner){.a = ct_dense_view(CLEAT_SHAPE(p->planes, patches, p->inputs)),
                      .b =
                          ct_dense_view(transposed ? CLEAT_SHAPE(p->planes, p->outputs, p->inputs)
                                                   : CLEAT_SHAPE(p->planes, p->inputs, p->outputs)),
                      .output = ct_dense_view(CLEAT_SHAPE(p->planes, patches, p->outputs)),
                      .transpose_b = transposed,
                      .packed_only = !has_constant_filter(schedule, problem)};
}

// ---- Choosing ----

// Transformed constants are up to four times as large. The first layers gain the most for each
// byte, so they are served until the plan's allowance is spent.
static bool is_affordable(const ct_schedule *schedule, const ct_patches *p) {
    double floats = ct_filter_floats(p);
    for (int i = 0; i < schedule->blocks.count; i++) {
        const ct_block *block = &schedule->blocks.items[i];
        if (block->kind == CT_CONSTANT && block->transform.make == ct_transform_filter &&
            !block->packed_from)
            floats += (double)block->elements;
    }
    return floats * sizeof(float) <= (double)schedule->target.spare_memory;
}

// In half precision, a transformed filter would lose too much to rounding.
void ct_propose_winograd(const ct_schedule *schedule, const ct_problem *problem,
                         ct_candidates *list) {
    const ct_view *filter = &problem->inputs[CT_WEIGHTS];
    if (!ct_has_patches(problem->operation, problem->inputs, &problem->output) ||
        !ct_conv_product(problem).window || filter->type.dtype != CLEAT_FLOAT32 ||
        !ct_is_dense(filter))
        return;
    bool constant = has_constant_filter(schedule, problem);
    for (int size = 4; size >= 2; size -= 2) {
        ct_patches p = patches_of(schedule, problem, size);
        ct_inner products = describe_products(schedule, problem, &p, p.part);
        double time = ct_patches_time(&schedule->target, &p, !constant);
        if (time > 0 && (!constant || is_affordable(schedule, &p)))
            ct_offer_inner(list, schedule, &products, (ct_tile){.rows = size}, time,
                           size == 4 ? "4/" : "2/");
    }
}

// ---- Emitting ----

static void emit_filter(ct_schedule *schedule, const ct_transform *transform,
                        const ct_packing *packing, const ct_view *packed, int vector) {
    const ct_matrix *filter = &transform->source;
    int inputs = packing->source.depth, span = transform->size + 2;
    vector = schedule->target.family.cpu ? vector : 1;
    ct_step *step =
        ct_add_winograd_step(schedule, &ct_winograd_filter_source, transform->size, vector);
    ct_define(step, "TRANSPOSED", filter->column_stride != 1);
    ct_pass_grid(schedule, step, packing->width / vector, packing->padded_depth,
                 ct_divide_up(filter->columns, packing->width), 16.0 * span * span * vector);
    ct_pass_input(step, "source", &filter->view);
    ct_pass_output(step, "packed", packed);
    CT_PASS_INTS(step, inputs, filter->columns, packing->padded_depth, packing->width);
    CT_PASS_INTS(step, filter->depth_stride, filter->column_stride, inputs * filter->depth_stride,
                 (int)ct_packed_size(packing));
}

static void emit_output(ct_schedule *schedule, const ct_problem *problem, const ct_patches *p,
                        int first, const ct_view *planes) {
    int vector;
    ct_step *step = ct_add_transform(schedule, &ct_winograd_out_source, p, planes->shape.dims[1],
                                     p->outputs, &vector);
    ct_pass_tensor(step, "planes", planes, CT_FLAT);
    ct_pass_overlapping_epilogue(schedule, step, problem, vector);
    ct_pass_patches(step, p, p->result, (int[]){0, 0}, first, planes);
}

void ct_emit_winograd(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_patches p = patches_of(schedule, problem, tile->rows);
    ct_inner products = describe_products(schedule, problem, &p, p.part);
    ct_candidate multiply = ct_choose_inner(schedule, &products, tile);

    ct_transform transform = {ct_transform_filter, ct_conv_product(problem).weights, p.size,
                              emit_filter};
    int filter = ct_add_transformed(schedule, &transform, &products.b.shape);
    int before = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &products.a.shape).block;
    int after = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &products.output.shape).block;
    for (int first = 0; first < p.count; first += p.part) {
        products = describe_products(schedule, problem, &p, CT_MIN(p.part, p.count - first));
        products.a.block = before;
        products.b.block = filter;
        products.output.block = after;
        ct_emit_patches(schedule, &p, false, first, &products.a);
        ct_emit_inner(schedule, &products, &multiply);
        emit_output(schedule, problem, &p, first, &products.output);
    }
}
