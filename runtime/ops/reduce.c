// Sums, means, extremes and products over any axes. The variants read a tile's vector, its
// work-group and its splits.
#include "ops/reduce.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"

#include <math.h>

static const struct {
    const char *combination; // In kernels/lanes.h.
    float of_nothing;
} reductions[] = {
    [CLEAT_REDUCE_SUM] = {"SUM", 0},
    [CLEAT_REDUCE_MEAN] = {"SUM", 0},
    [CLEAT_REDUCE_MAX] = {"LARGEST", -INFINITY},
    [CLEAT_REDUCE_MIN] = {"SMALLEST", INFINITY},
    [CLEAT_REDUCE_PRODUCT] = {"PRODUCT", 1},
};

// Axes from the fastest, with neighbours merged where memory allows. Four are enough: axes of the
// other kind part at most three runs, and a row stride parts one of those.
typedef struct axis_list {
    int count;
    int sizes[4], input_strides[4], output_strides[4];
} axis_list;

// What one launch reduces.
typedef struct reduction_axes {
    axis_list kept, reduced;
    ct_view input, output; // The lists give their shapes.
} reduction_axes;

static void add_axis(axis_list *list, int size, int input_stride, int output_stride) {
    int last = list->count - 1;
    if (last < 0 || input_stride != (int64_t)list->input_strides[last] * list->sizes[last] ||
        output_stride != (int64_t)list->output_strides[last] * list->sizes[last]) {
        last = list->count++;
        list->input_strides[last] = input_stride;
        list->output_strides[last] = output_stride;
    }
    list->sizes[last] *= size;
}

static reduction_axes arrange_axes(const ct_problem *problem) {
    const cleat_shape *shape = &problem->inputs->shape;
    int input_strides[CLEAT_MAX_RANK], output_strides[CLEAT_MAX_RANK];
    ct_axis_strides(problem->inputs, input_strides);
    ct_axis_strides(&problem->output, output_strides);
    reduction_axes a = {
        {.sizes = {1, 1, 1, 1}}, {.sizes = {1, 1, 1, 1}}, *problem->inputs, problem->output};
    bool keeps_dims = problem->output.shape.rank == shape->rank;
    bool empty = ct_elements(shape) == 0; // Its strides mean nothing, and would not merge.
    int output_axis = problem->output.shape.rank;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        bool reduced = problem->operation->as.reduce.axes[axis];
        output_axis -= keeps_dims || !reduced;
        if (shape->dims[axis] != 1)
            add_axis(reduced ? &a.reduced : &a.kept, shape->dims[axis],
                     empty ? 0 : input_strides[axis], reduced ? 0 : output_strides[output_axis]);
    }
    return a;
}

static int product(const int sizes[4]) {
    return sizes[0] * sizes[1] * sizes[2] * sizes[3];
}

static bool runs_along_terms(const reduction_axes *a) {
    return a->reduced.input_strides[0] == 1;
}

// The length of the runs that vectors can cover.
static int contiguous_length(const reduction_axes *a) {
    if (runs_along_terms(a))
        return a->reduced.sizes[0];
    return a->kept.input_strides[0] == 1 && a->kept.output_strides[0] == 1 ? a->kept.sizes[0] : 1;
}

static bool is_aligned(const reduction_axes *a) {
    bool along = runs_along_terms(a);
    int places = a->input.offset | (along ? 0 : a->output.offset | a->kept.sizes[0]);
    for (int i = 0; i < 4; i++) {
        if (i > 0 || !along)
            places |= a->reduced.input_strides[i];
        if (i > 0 || along)
            places |= a->kept.input_strides[i] | (along ? 0 : a->kept.output_strides[i]);
    }
    return places % 4 == 0;
}

// ---- Tiles ----

// Work-groups that share each sum, best first. One of no rows does not suit.
typedef struct shared_tiles {
    ct_tile items[2];
} shared_tiles;

static shared_tiles find_shared_tiles(const ct_defaults *family, const reduction_axes *a) {
    int vector = contiguous_length(a) >= 4 ? 4 : 1, terms = product(a->reduced.sizes);
    int lanes = family->strided_lanes.group_rows, cells = family->strided_lanes.group_columns;
    if (runs_along_terms(a))
        lanes = family->reduction_lanes, cells = 1;
    // Long sums come with few results, so a work-group takes one and not several.
    bool alone = lanes > 1 && cells > 1 && terms >= 4 * lanes * cells;
    bool several = lanes > 1 && terms >= 2 * lanes;
    return (shared_tiles){{{CT_TILE(0, 0, vector, 0, alone ? lanes * cells : 0, 1)},
                           {CT_TILE(0, 0, vector, 0, several ? lanes : 0, cells)}}};
}

void ct_propose_shared_reduction(const ct_schedule *schedule, const ct_problem *problem,
                                 ct_candidates *list) {
    reduction_axes a = arrange_axes(problem);
    shared_tiles tiles = find_shared_tiles(&schedule->target.family, &a);
    for (const ct_tile *tile = tiles.items; tile < tiles.items + CT_COUNT(tiles.items); tile++)
        if (tile->group_rows)
            ct_offer(list, tile, 0, "%dx%dv%d", tile->group_rows, tile->group_columns,
                     tile->vector);
}

static void propose_vectors(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    reduction_axes a = arrange_axes(problem);
    ct_offer_vectors(list, &schedule->target, contiguous_length(&a));
}

// A CPU's pieces are short, so that the rows of one stay in the cache from cell to cell, and few
// terms round onto one sum. A GPU's are as many as fill it.
static int count_pieces(const ct_target *target, const reduction_axes *a, const ct_tile *tile) {
    enum { LONG_SUM = 1024, CPU_STEPS = 128, LEAST_GPU_STEPS = 16, GPU_FILLS = 2 };
    int terms = product(a->reduced.sizes), depth = runs_along_terms(a) ? tile->vector : 1;
    int steps = terms / depth / tile->group_rows;
    if (target->family.cpu)
        return steps < LONG_SUM ? 1 : steps / CPU_STEPS;
    double items = (double)product(a->kept.sizes) * depth / tile->vector * tile->group_rows;
    double room = (double)GPU_FILLS * target->compute_units * target->family.items_to_fill;
    return terms < LONG_SUM ? 1 : (int)fmin(room / items, (double)steps / LEAST_GPU_STEPS);
}

// For a stage of a split reduction. Each term waits for the last, so the widest vector is best.
static ct_tile stage_tile(const ct_target *target, const reduction_axes *a) {
    ct_tile tile = find_shared_tiles(&target->family, a).items[1];
    ct_widths choice = ct_vector_widths(target, contiguous_length(a));
    int widest = CT_MAX(choice.widths[0], choice.widths[1]);
    if (!tile.group_rows)
        tile = (ct_tile){CT_TILE(0, 0, CT_MAX(widest, 1), 0, 1, 1)};
    tile.splits = count_pieces(target, a, &tile);
    return tile;
}

static void propose_split(const ct_schedule *schedule, const ct_problem *problem,
                          ct_candidates *list) {
    reduction_axes a = arrange_axes(problem);
    ct_tile tile = stage_tile(&schedule->target, &a);
    if (tile.splits > 1 && !problem->operation->exact)
        ct_offer(list, &tile, 0, "%dx%dv%ds%d", tile.group_rows, tile.group_columns, tile.vector,
                 tile.splits);
}

// ---- Launches ----

// With splits, each piece of the terms gets its own results, one after the other.
static void add_stage(ct_schedule *schedule, const ct_problem *problem, reduction_axes a,
                      const ct_tile *tile) {
    cleat_reduction kind = problem->operation->as.reduce.kind;
    bool along = tile->vector > 1 && runs_along_terms(&a);
    int pieces = CT_MAX(tile->splits, 1), results = product(a.kept.sizes);
    ct_step *step = ct_add_typed_step(schedule, &ct_reduce_source, tile->vector, problem);
    ct_define_aligned(step, tile->vector, is_aligned(&a));
    ct_define(step, "ALONG", along);
    ct_define_word(step, "COMBINATION", reductions[kind].combination);

    int length = a.kept.sizes[0], width = along ? 1 : tile->vector,
        depth = along ? tile->vector : 1;
    a.kept.sizes[0] = ct_divide_up(length, width);
    int cells = product(a.kept.sizes), terms = product(a.reduced.sizes);
    int run = a.reduced.sizes[0], runs = terms ? terms / run : 0;
    ct_share_cells(schedule, step, tile, cells * pieces,
                   4.0 * width * ((double)terms / pieces + 1));
    ct_pass_input(step, "input", &a.input);
    ct_pass_output(step, "output", &a.output);
    ct_pass_numbers(step, a.kept.sizes, sizeof a.kept.sizes);
    ct_pass_numbers(step, a.kept.input_strides, sizeof a.kept.input_strides);
    ct_pass_numbers(step, a.kept.output_strides, sizeof a.kept.output_strides);
    ct_pass_numbers(step, a.reduced.sizes, sizeof a.reduced.sizes);
    ct_pass_numbers(step, a.reduced.input_strides, sizeof a.reduced.input_strides);
    CT_PASS_INTS(step, length, cells * pieces, runs, 0);
    CT_PASS_INTS(step, cells, results, ct_divide_up(run / depth * runs, pieces),
                 ct_divide_up(run % depth * runs, pieces));
    double limits[2];
    ct_element_limits(problem->operation->exact ? problem->output.type.dtype : CLEAT_FLOAT32,
                      limits);
    ct_pass_number(step, fmin(fmax(reductions[kind].of_nothing, limits[0]), limits[1]));
    int all_terms = ct_elements(&problem->inputs->shape) / results;
    CT_PASS_FLOATS(step, kind == CLEAT_REDUCE_MEAN && pieces == 1 ? (float)all_terms : 1);
}

void ct_emit_reduction(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    enum { LONGEST_LOOP = 1 << 17 };
    reduction_axes rest = arrange_axes(problem);
    int results = product(rest.kept.sizes);
    ct_tile next = *tile;
    // Even the generic variant must not loop for so long that a display watchdog ends it.
    bool generic = tile->vector == 1 && tile->group_rows == 0;
    if (generic && !schedule->target.family.cpu && !problem->operation->exact)
        next.splits = ct_divide_up(product(rest.reduced.sizes), LONGEST_LOOP);
    while (next.splits > 1) {
        reduction_axes first = rest;
        first.output = rest.input =
            ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &CLEAT_SHAPE(next.splits, results));
        for (int i = 0, stride = 1; i < rest.kept.count; stride *= rest.kept.sizes[i++])
            first.kept.output_strides[i] = rest.kept.input_strides[i] = stride;
        rest.reduced = (axis_list){1, {next.splits, 1, 1, 1}, {results}, {0}};
        add_stage(schedule, problem, first, &next);
        next = generic ? *tile : stage_tile(&schedule->target, &rest);
    }
    add_stage(schedule, problem, rest, &next);
}

static double flops(const ct_problem *problem) {
    return ct_elements(&problem->inputs->shape);
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_reduce_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    if ((unsigned)desc.reduction >= CT_COUNT(reductions))
        return CT_INVALID("%d is not a cleat_reduction", (int)desc.reduction);
    operation->as.reduce.kind = desc.reduction;
    for (int axis = 0; axis < CLEAT_MAX_RANK; axis++) {
        if (desc.axes[axis] && axis >= inputs[0]->rank)
            return CT_INVALID("axis %d is reduced, but the input %s has rank %d", axis,
                              CT_SHAPE_TEXT(inputs[0]), inputs[0]->rank);
        operation->as.reduce.axes[axis] = desc.axes[axis];
        if (axis < inputs[0]->rank && (desc.keep_dims || !desc.axes[axis]))
            output->dims[output->rank++] = desc.axes[axis] ? 1 : inputs[0]->dims[axis];
    }
    return CLEAT_OK;
}

static cleat_status type(const ct_operation *operation, const ct_type *inputs, int input_count,
                         ct_type *output) {
    cleat_reduction kind = operation->as.reduce.kind;
    bool integers = ct_is_exact(*inputs) && inputs->dtype != CLEAT_BOOL;
    bool keeps = kind == CLEAT_REDUCE_MAX || kind == CLEAT_REDUCE_MIN ||
                 (integers && kind != CLEAT_REDUCE_MEAN);
    return keeps ? ct_keep_type(operation, inputs, input_count, output) : CLEAT_OK;
}

static const ct_variant variants[] = {
    {"split", propose_split, ct_emit_reduction},
    {"shared", ct_propose_shared_reduction, ct_emit_reduction},
    {"vector", propose_vectors, ct_emit_reduction},
    {"generic", NULL, ct_emit_reduction},
};

const ct_operator ct_reduce_op = {.name = "reduce",
                                  .prepare = prepare,
                                  .variants = variants,
                                  .flops = flops,
                                  .type = type,
                                  .converts = true};
