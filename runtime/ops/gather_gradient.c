// The gradient of a gather. Picks of one slice must add up in a fixed order and without atomics, so
// they are sorted by slice first.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/gather.h"
#include "ops/reverse.h"
#include "ops/walk.h"

enum { GRADIENT, INDICES };
enum { MERGED_RUNS = 4, PART_LENGTH = 64 };

typedef struct pick_list {
    int count;
    ct_view keys, sources;
} pick_list;

static ct_picking picking_of(const ct_problem *problem) {
    return ct_picking_of(problem->operation, &problem->output.shape,
                         &problem->inputs[INDICES].shape);
}

static pick_list add_list(ct_schedule *schedule, int count) {
    pick_list list = {.count = count};
    list.keys = ct_add_scratch(schedule, CT_PLAIN(CLEAT_INT32), &CLEAT_SHAPE(count));
    list.sources = ct_add_scratch(schedule, CT_PLAIN(CLEAT_INT32), &CLEAT_SHAPE(count));
    return list;
}

static void pass_list(ct_step *step, const pick_list *list, int use) {
    ct_pass_tensor(step, use & CT_WRITTEN ? "new_keys" : "keys", &list->keys, CT_FLAT | use);
    ct_pass_tensor(step, use & CT_WRITTEN ? "new_sources" : "sources", &list->sources,
                   CT_FLAT | use);
}

static pick_list list_picks(ct_schedule *schedule, const ct_view *indices, const ct_picking *p) {
    int members = p->outer / p->member_outer;
    pick_list list = add_list(schedule, members * p->picks);
    ct_step *step = ct_add_step(schedule, &ct_scatter_keys_source, 1);
    ct_pass_grid(schedule, step, p->picks, members, 1, 8.0 * (p->depth + 1));
    ct_pass_input(step, "indices", indices);
    pass_list(step, &list, CT_WRITTEN);
    ct_pass_faults(step);
    ct_pass_numbers(step, p->sizes, sizeof p->sizes);
    CT_PASS_INTS(step, p->depth, p->picks, p->slices, p->member_outer * p->picks);
    CT_PASS_INTS(step, CT_MAX(ct_row_length(&indices->shape), 1));
    return list;
}

static pick_list sort(ct_schedule *schedule, pick_list list) {
    pick_list spare = add_list(schedule, list.count);
    int steps = 1; // Of a search.
    for (int64_t length = 1; length < list.count; length *= MERGED_RUNS, steps += 2) {
        int runs = ct_divide_up(list.count, (int)length);
        ct_step *step = ct_add_step(schedule, &ct_merge_source, 1);
        ct_pass_grid(schedule, step, (int)length, CT_MIN(runs, MERGED_RUNS),
                     ct_divide_up(runs, MERGED_RUNS), 16.0 * MERGED_RUNS * steps);
        pass_list(step, &list, 0);
        pass_list(step, &spare, CT_WRITTEN);
        CT_PASS_INTS(step, list.count);
        pick_list merged = spare;
        spare = list;
        list = merged;
    }
    return list;
}

// All of these are dense.
typedef struct scattering {
    ct_picking picking;
    pick_list sorted;
    ct_view gradient, parts, output;
    int vector;
} scattering;

static void add_sums(ct_schedule *schedule, const scattering *s, bool makes_parts) {
    const ct_picking *p = &s->picking;
    double terms = makes_parts ? PART_LENGTH : 16.0 + (double)p->picks / p->slices;
    ct_step *step = ct_add_step(schedule, &ct_scatter_source, s->vector);
    ct_define(step, "PART_LENGTH", PART_LENGTH);
    ct_define_aligned(step, s->vector, (p->slice | s->gradient.offset | s->output.offset) % 4 == 0);
    ct_pass_grid(schedule, step, ct_divide_up(p->slice, s->vector),
                 makes_parts ? s->sorted.count / PART_LENGTH : p->slices,
                 makes_parts ? p->member_outer : p->outer, 4.0 * s->vector * terms);
    ct_pass_tensor(step, "gradient", &s->gradient, CT_FLAT);
    pass_list(step, &s->sorted, 0);
    ct_pass_tensor(step, "parts", &s->parts, CT_FLAT);
    ct_pass_tensor(step, "output", makes_parts ? &s->parts : &s->output, CT_FLAT | CT_WRITTEN);
    CT_PASS_INTS(step, s->sorted.count, p->slice, p->picks, p->member_outer);
    CT_PASS_INTS(step, makes_parts);
}

static ct_view add_floats(ct_schedule *schedule, const cleat_shape *shape) {
    return ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), shape);
}

// The precision f16 may have made the gradient half.
static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    const ct_view *gradient = &problem->inputs[GRADIENT], *output = &problem->output;
    scattering s = {.picking = picking_of(problem), .gradient = *gradient, .vector = tile->vector};
    s.sorted = sort(schedule, list_picks(schedule, &problem->inputs[INDICES], &s.picking));
    if (!ct_is_dense(gradient) || gradient->type.dtype != CLEAT_FLOAT32) {
        s.gradient = add_floats(schedule, &gradient->shape);
        ct_emit_copy(schedule, gradient, &s.gradient, tile->vector);
    }
    int parts = s.sorted.count / PART_LENGTH;
    s.parts = add_floats(schedule, &CLEAT_SHAPE(s.picking.member_outer, parts, s.picking.slice));
    s.output = ct_is_dense(output) ? *output : add_floats(schedule, &output->shape);
    if (parts > 0)
        add_sums(schedule, &s, true);
    add_sums(schedule, &s, false);
    if (!ct_is_dense(output))
        ct_emit_copy(schedule, &s.output, output, tile->vector);
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    ct_offer_vectors(list, &schedule->target, picking_of(problem).slice);
}

static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

const ct_operator ct_gather_gradient_op = {
    .name = "gather_gradient", .prepare = ct_prepare_reverse, .variants = variants};
