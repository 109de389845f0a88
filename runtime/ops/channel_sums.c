// The sums down a tensor's rows that normalisation needs: one launch for those of its parts, and a
// small one that joins them. The variants read a tile's vector and its work-group.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/norm.h"

// A CPU's parts do not depend on its cores, so that its results do not either.
static int count_parts(const ct_target *target, const ct_tile *tile, int rows, int channels) {
    enum { CPU_PARTS = 128, CPU_ROWS = 32, CPU_ELEMENTS = 1 << 14 };
    enum { MOST_PARTS = 1024, ITEM_ROWS = 8, WAVES = 4 };
    if (target->family.cpu)
        return CT_MAX(CT_MIN(CT_MIN(rows / CPU_ROWS, rows * channels / CPU_ELEMENTS), CPU_PARTS),
                      1);
    int lanes = CT_MAX(tile->group_rows, 1);
    int64_t items = (int64_t)target->compute_units * target->family.items_to_fill * WAVES;
    int64_t to_fill = items / lanes / ct_divide_up(channels, tile->vector) + 1;
    // Nor may one work-item's sum outlast a launch.
    enum { LONGEST_SUM = 1 << 12 };
    int64_t wanted = CT_MAX(CT_MIN(to_fill, MOST_PARTS), rows / lanes / LONGEST_SUM);
    return (int)CT_MAX(CT_MIN(wanted, rows / lanes / ITEM_ROWS), 1);
}

// As in kernels/parts.h.
typedef struct parts {
    int count, vectors;
    ct_view sums;
} parts;

static void pass_parts(ct_step *step, const ct_problem *problem, const parts *p) {
    int rows = ct_row_count(&problem->inputs->shape);
    CT_PASS_INTS(step, p->count, rows / p->count, rows % p->count, p->vectors);
    CT_PASS_INTS(step, ct_row_length(&problem->inputs->shape));
}

static void sum_parts(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile,
                      const parts *p) {
    const ct_operator *op = problem->operation->op;
    ct_step *step = ct_add_step(schedule, &ct_channel_sums_source, tile->vector);
    ct_define_aligned(step, tile->vector, ct_norm_is_aligned(problem));
    ct_define(step, "MOMENTS", op == &ct_moments_op);
    ct_define(step, "LAYER", op == &ct_layer_norm_sums_op);
    double part_work = 8.0 * ct_elements(&problem->inputs->shape) / p->count;
    if (schedule->target.family.cpu)
        ct_pass_grid(schedule, step, p->count, 1, 1, part_work);
    else
        ct_share_cells(schedule, step, tile, p->count * p->vectors, part_work / p->vectors);
    ct_pass_input(step, "input", problem->inputs);
    if (op == &ct_batch_norm_sums_op)
        ct_pass_norm(schedule, step, problem);
    else if (op == &ct_layer_norm_sums_op)
        ct_pass_input(step, "moments", &problem->inputs[CT_NORM_SUMS]);
    if (op != &ct_moments_op)
        ct_pass_input(step, "other", &problem->inputs[CT_NORM_OTHER]);
    ct_pass_tensor(step, "sums", &p->sums, CT_FLAT | CT_WRITTEN);
    pass_parts(step, problem, p);
}

static void join_parts(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile,
                       const parts *p) {
    ct_step *step = ct_add_step(schedule, &ct_join_parts_source, tile->vector);
    ct_tile lanes = {.group_rows =
                         tile->group_rows > 1 ? schedule->target.family.reduction_lanes : 1,
                     .group_columns = 1};
    ct_share_cells(schedule, step, &lanes, p->vectors, 8.0 * tile->vector * p->count);
    ct_pass_tensor(step, "sums", &p->sums, CT_FLAT);
    ct_pass_tensor(step, "input", problem->inputs, CT_FLAT);
    ct_pass_output(step, "output", &problem->output);
    pass_parts(step, problem, p);
    CT_PASS_INTS(step, problem->operation->op == &ct_moments_op);
    CT_PASS_FLOATS(step, problem->operation->as.norm.epsilon);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    int rows = ct_row_count(&problem->inputs->shape);
    int channels = ct_row_length(&problem->inputs->shape);
    parts p = {.count = count_parts(&schedule->target, tile, rows, channels),
               .vectors = ct_divide_up(channels, tile->vector)};
    p.sums = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32),
                            &CLEAT_SHAPE(p.count, p.vectors, 2 * tile->vector));
    sum_parts(schedule, problem, tile, &p);
    join_parts(schedule, problem, tile, &p);
}

static void propose_shared(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    ct_tile tile = schedule->target.family.strided_lanes;
    tile.vector = ct_row_length(&problem->inputs->shape) >= 4 ? 4 : 1;
    if (tile.group_rows > 1 && ct_row_count(&problem->inputs->shape) >= 2 * tile.group_rows)
        ct_offer(list, &tile, 0, "%dx%dv%d", tile.group_rows, tile.group_columns, tile.vector);
}

static void propose_vectors(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    ct_offer_long_vectors(list, &schedule->target, ct_row_length(&problem->inputs->shape));
}

static double flops(const ct_problem *problem) {
    return 3.0 * ct_elements(&problem->inputs->shape);
}

static cleat_status prepare(const void *desc, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    CT_TRY(ct_prepare_norm(desc, inputs, input_count, operation, output));
    *output = CLEAT_SHAPE(operation->op == &ct_moments_op ? CT_MOMENT_ROWS : CT_SUM_ROWS,
                          ct_row_length(inputs[CT_NORM_INPUT]));
    return CLEAT_OK;
}

static const ct_variant variants[] = {
    {"shared", propose_shared, emit},
    {"vector", propose_vectors, emit},
    {"generic", NULL, emit},
};

#define SUMMING(operator_name)                                                                     \
    {                                                                                              \
        .name = (operator_name), .required_inputs = ct_norm_required, .prepare = prepare,          \
        .variants = variants, .flops = flops                                                       \
    }

// Their inputs have at least one row.
const ct_operator ct_moments_op = SUMMING("moments");
const ct_operator ct_batch_norm_sums_op = SUMMING("batch_norm_sums");
const ct_operator ct_layer_norm_sums_op = SUMMING("layer_norm_sums");
