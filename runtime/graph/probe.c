#include "graph/probe.h"

#include "base/numbers.h"
#include "graph/sample.h"
#include "ops/product.h"

#include <math.h>

// Offsets and the gaps between rows keep their remainders in PERIOD, which decide alignment.
enum { PERIOD = 16, GUARD = 16, MOST_ELEMENTS = 1 << 21 };

static cleat_status encode(ct_type type, int count, const float *values, void *data) {
    return cleat_array_from_floats(&CLEAT_TENSOR(.dtype = type.dtype, .shape = CLEAT_SHAPE(count),
                                                 .quantisation = type.quantisation),
                                   values, data);
}

typedef struct drawing {
    uint32_t seed;
    float reach, nudge;
    bool positive;
} drawing;

static cleat_status draw_elements(ct_arena *arena, ct_type type, int count, drawing how,
                                  void **data) {
    float *values = CT_NEW(arena, float, count);
    *data = ct_allocate(arena, (size_t)count, cleat_dtype_size(type.dtype));
    if (!values || !*data)
        return CT_NO_MEMORY();
    uint32_t seed = (how.seed + 1) * 0x9E3779B9U;
    ct_draw_values(type, &seed, count, values);
    for (int i = 0; i < count; i++)
        values[i] = (how.positive ? fabsf(values[i]) : values[i]) *
                    (how.reach + (i % 3 ? how.nudge : -how.nudge));
    return encode(type, count, values, *data);
}

// ---- Making ----

static int64_t extent_of(const ct_view *view) {
    return view->offset + (int64_t)ct_row_count(&view->shape) * view->row_stride + GUARD;
}

static int64_t place(ct_view *view, const ct_view *original) {
    int gap = CT_MAX(original->row_stride - ct_row_length(&original->shape), 0);
    view->offset = original->offset % PERIOD;
    view->row_stride = ct_row_length(&view->shape) + (gap > PERIOD ? PERIOD + gap % PERIOD : gap);
    return view->block ? extent_of(view) : 0;
}

// A constant keeps its first values, since an operator may rely on what it holds. But a product's
// floats are drawn afresh: real ones may be zeros, or so large that its sums cancel.
static cleat_status give_block(const ct_trial *trial, cleat_plan *plan, int operand,
                               ct_view *view) {
    const ct_block *original = &trial->plan->schedule.blocks.items[view->block];
    ct_block block = {.kind = CT_SCRATCH, .type = view->type, .elements = extent_of(view)};
    if (original->kind == CT_CONSTANT)
        block = (ct_block){.kind = CT_CONSTANT, .type = view->type, .data = original->data};
    if (block.data && ct_is_float(view->type) && ct_sums_products(trial->problem->operation)) {
        void *data;
        CT_TRY(draw_elements(&plan->arena, view->type, ct_elements(&view->shape),
                             (drawing){.seed = ~(uint32_t)operand << 8, .reach = 0.25f}, &data));
        block.data = data;
    }
    view->block = ct_add_block(&plan->schedule, &block, &view->shape).block;
    return plan->schedule.status;
}

static cleat_status emit(const ct_trial *trial, bool generic, ct_probe *probe) {
    ct_miniature *miniature = &probe->miniature;
    ct_schedule *schedule = &probe->plan->schedule;
    for (int i = 0; i < miniature->input_count; i++)
        if (miniature->inputs[i].block)
            CT_TRY(give_block(trial, probe->plan, i, &miniature->inputs[i]));
    CT_TRY(give_block(trial, probe->plan, miniature->input_count, &miniature->output));

    ct_problem problem = ct_problem_of(miniature);
    const ct_variant *variant = trial->candidate->variant;
    while (generic && variant->propose)
        variant++;
    trial->inner_lists->next = 0;
    schedule->inner_lists = generic ? NULL : trial->inner_lists;
    variant->emit(schedule, &problem, generic ? &(ct_tile){.vector = 1} : &trial->candidate->tile);
    schedule->inner_lists = NULL;
    return schedule->status;
}

cleat_status ct_probe_create(const ct_trial *trial, ct_shrinking how, bool generic,
                             ct_probe *probe) {
    const ct_problem *problem = trial->problem;
    *probe = (ct_probe){.plan = ct_allocate_owner(sizeof *probe->plan)};
    cleat_plan *plan = probe->plan;
    if (!plan)
        return CT_NO_MEMORY();
    plan->context = ct_context_retain(trial->plan->context);
    ct_schedule_start(&plan->schedule, &plan->arena, &trial->plan->schedule.target);
    ct_view *inputs =
        ct_duplicate(&plan->arena, problem->inputs, (size_t)problem->input_count, sizeof *inputs);
    if (!inputs)
        return CT_NO_MEMORY();
    ct_miniature *miniature = &probe->miniature;
    *miniature = (ct_miniature){*problem->operation, inputs, problem->input_count, problem->output};
    ct_shrink(miniature, how);
    int64_t elements = place(&miniature->output, &problem->output);
    for (int i = 0; i < problem->input_count; i++)
        elements += place(&inputs[i], &problem->inputs[i]);
    if (elements > MOST_ELEMENTS) {
        ct_probe_destroy(probe);
        return CLEAT_OK;
    }
    if (generic && trial->plan->schedule.blocks.items[inputs->block].kind != CT_CONSTANT)
        ct_keep_window(miniature);
    CT_TRY(plan->schedule.status);
    return emit(trial, generic, probe);
}

void ct_probe_destroy(ct_probe *probe) {
    cleat_plan_destroy(probe->plan);
    probe->plan = NULL;
}

cleat_status ct_probe_load(ct_probe *probe) {
    cleat_plan *plan = probe->plan;
    CT_TRY(ct_build_steps(plan, 0, 0));
    probe->count = (int)extent_of(&probe->miniature.output);
    probe->values = CT_NEW(&plan->arena, float, probe->count);
    if (!probe->values || !CT_APPEND(&plan->arena, &plan->layers))
        return CT_NO_MEMORY();
    CT_TRY(ct_place_blocks(plan));
    return ct_load(plan);
}

// ---- Running ----

// It has no rows unless it is scratch memory that a step uses.
static ct_region region_of(const cleat_plan *plan, const ct_view *view) {
    const ct_block *block = &plan->schedule.blocks.items[view->block];
    size_t bytes = (size_t)ct_block_bytes(block);
    if (!view->block || block->kind != CT_SCRATCH || block->first_layer < 0)
        return (ct_region){.rows = 0};
    return (ct_region){plan->pools.items[block->buffer].buffer, (size_t)block->offset, bytes, 1,
                       bytes};
}

static cleat_status upload_operand(ct_probe *probe, ct_arena *scratch, int operand, int draw,
                                   bool nudged) {
    const ct_view *view = &probe->miniature.inputs[operand];
    ct_region region = region_of(probe->plan, view);
    if (region.rows == 0)
        return CLEAT_OK;
    float nudge = view->type.dtype == CLEAT_FLOAT16 ? 1e-3f : 1e-5f;
    drawing how = {(uint32_t)operand << 8 | (uint32_t)draw, 1,
                   nudged && ct_is_float(view->type) ? nudge : 0, draw >= CT_SIGNED_DRAWS};
    void *data;
    CT_TRY(draw_elements(scratch, view->type, (int)extent_of(view), how, &data));
    return ct_buffer_write(probe->plan->context, &region, data, false);
}

static cleat_status enqueue(ct_probe *probe, ct_arena *scratch, int draw, bool nudged,
                            void *elements) {
    cleat_plan *plan = probe->plan;
    ct_region output = region_of(plan, &probe->miniature.output);
    for (int i = 0; i < probe->miniature.input_count; i++)
        CT_TRY(upload_operand(probe, scratch, i, draw, nudged));
    CT_TRY(ct_buffer_write(plan->context, &output, elements, true));
    for (int i = 0; i < plan->launches.count; i++)
        CT_TRY(ct_queue_launch(plan->context, &plan->launches.items[i], true));
    return ct_buffer_start_read(plan->context, &output, elements, NULL);
}

cleat_status ct_probe_run(ct_probe *probe, int draw, bool nudged) {
    ct_type type = probe->miniature.output.type;
    ct_arena scratch = {0};
    void *elements = ct_allocate(&scratch, (size_t)probe->count, cleat_dtype_size(type.dtype));
    if (!elements)
        return CT_NO_MEMORY();
    memset(elements, 0xff, (size_t)probe->count * cleat_dtype_size(type.dtype));
    cleat_status status =
        ct_queue_wait_after(probe->plan->context, enqueue(probe, &scratch, draw, nudged, elements));
    if (status == CLEAT_OK)
        ct_widen(type, &CLEAT_SHAPE(probe->count), elements, probe->values);
    ct_arena_free(&scratch);
    return status;
}
