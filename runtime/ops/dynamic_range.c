// The variants read a tile's vector and its work-group.
#include "ops/dynamic_range.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/walk.h"

#include <math.h>

typedef struct range_options {
    int length;
    bool asymmetric;
} range_options;

static range_options options_of(const ct_problem *problem) {
    range_options options;
    CT_GET_OWN(problem->operation, &options);
    return options;
}

static void propose_shared(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    int lanes = schedule->target.family.reduction_lanes;
    if (lanes > 1 && options_of(problem).length >= 4 * lanes)
        ct_offer(list, &(ct_tile){.vector = 4, .group_rows = lanes, .group_columns = 1}, 0, "%dv4",
                 lanes);
}

static void propose_vectors(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    ct_offer_vectors(list, &schedule->target, options_of(problem).length);
}

// Enough parts to fill the device, each worth the second launch. Every part reads the extremes of
// all its member's, so there are no more parts than a part has vectors.
static int vectors_in_part(const ct_target *target, const ct_tile *tile, int members, int vectors) {
    double lanes = CT_MAX(tile->group_rows, 1), least = target->family.cpu ? 1024 : 8 * lanes;
    double to_fill = 8.0 * target->family.items_to_fill * target->compute_units / lanes / members;
    double parts = fmin(fmin(ceil(to_fill), sqrt(vectors)), vectors / least);
    return ct_divide_up(vectors, CT_MAX((int)parts, 1));
}

// The views are dense.
static void emit_passes(ct_schedule *schedule, range_options options, const ct_view *input,
                        const ct_view *output, const ct_tile *tile) {
    int members = ct_elements(&input->shape) / options.length;
    int vectors = ct_divide_up(options.length, tile->vector);
    int part = vectors_in_part(&schedule->target, tile, members, vectors);
    int parts = ct_divide_up(vectors, part), cells = members * parts;
    ct_view extremes =
        ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &CLEAT_SHAPE(parts > 1 ? cells : 1, 2));
    for (int pass = 0, last = parts > 1; pass <= last; pass++) {
        ct_step *step = ct_add_step(schedule, &ct_dynamic_range_source, tile->vector);
        ct_define_aligned(step, tile->vector,
                          (options.length | input->offset | output->offset) % 4 == 0);
        ct_share_cells(schedule, step, tile, cells, 16.0 * part * tile->vector);
        ct_pass_tensor(step, "input", input, CT_FLAT);
        ct_pass_tensor(step, "output", output, CT_FLAT + CT_WRITTEN);
        ct_pass_tensor(step, "extremes", &extremes, CT_FLAT + CT_WRITTEN);
        CT_PASS_INTS(step, options.length, parts, part, cells);
        CT_PASS_INTS(step, pass == 0, pass == last, options.asymmetric, 0);
    }
}

// Members need not be whole rows, so tensors whose rows lie apart go through dense copies.
static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_view *output = &problem->output;
    int copy_vector = tile->vector > 1 && ct_row_length(&output->shape) >= 4 ? 4 : 1;
    ct_view input = ct_make_dense(schedule, problem->inputs, copy_vector);
    ct_view result =
        ct_is_dense(output) ? *output : ct_add_scratch(schedule, output->type, &output->shape);
    emit_passes(schedule, options_of(problem), &input, &result, tile);
    if (!ct_is_dense(output))
        ct_emit_copy(schedule, &result, output, copy_vector);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    ct_dynamic_range_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    int elements = ct_elements(inputs[0]);
    if (elements > 0 && (desc.length < 1 || elements % desc.length != 0))
        return CT_INVALID("the input %s does not divide into members of %d elements",
                          CT_SHAPE_TEXT(inputs[0]), desc.length);
    range_options options = {desc.length, desc.asymmetric};
    CT_SET_OWN(operation, &options);
    *output = *inputs[0];
    return CLEAT_OK;
}

static const ct_variant variants[] = {
    {"shared", propose_shared, emit},
    {"vector", propose_vectors, emit},
    {"generic", NULL, emit},
};

const ct_operator ct_dynamic_range_op = {
    .name = "dynamic_range", .prepare = prepare, .variants = variants, .converts = true};
