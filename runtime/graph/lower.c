// From a node to steps with kernels. A candidate that does not build, does not fit the limits of
// its compiled kernel, or fails its check, is taken back and the next one is tried.
#include "base/numbers.h"
#include "base/text.h"
#include "graph/check.h"
#include "graph/signature.h"

#include <string.h>

// As in a struct, where each argument is aligned to its size.
static int argument_bytes(const ct_step *step, int pointer_bytes) {
    int bytes = 0;
    for (int i = 0; i < step->argument_count; i++) {
        ct_argument_kind kind = step->arguments[i].kind;
        int size = kind == CT_BUFFER || kind == CT_FAULTS ? pointer_bytes : step->arguments[i].size;
        bytes = (int)ct_round_up(bytes, size) + size;
    }
    return bytes;
}

static cleat_status build_step(cleat_context *context, ct_step *step) {
    const ct_device *device = &context->device;
    int bytes = argument_bytes(step, device->pointer_bytes);
    if (bytes > device->max_argument_bytes)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "%s.cl takes %d bytes of arguments, but the device allows %d",
                       step->source->name, bytes, device->max_argument_bytes);
    if (!device->has_long && step->has_int64)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "%s has no 64-bit integers: use int32 tensors",
                       device->info.name);
    int limit = device->max_group_size;
    if (!step->fixed_group || step->group_size <= limit) {
        CT_TRY(ct_kernel_create(context, step->source, step->options, &step->kernel));
        limit = step->kernel.max_group_size;
    }
    if (step->fixed_group && step->group_size > limit)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "%s.cl needs work-groups of %d, but the driver allows it %d",
                       step->source->name, step->group_size, limit);
    if (step->kernel.local_memory > device->local_memory)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "%s.cl needs %llu bytes of local memory, but the device has %llu",
                       step->source->name, (unsigned long long)step->kernel.local_memory,
                       (unsigned long long)device->local_memory);
    step->group_size = CT_MIN(step->group_size, limit);
    return CLEAT_OK;
}

cleat_status ct_build_steps(cleat_plan *plan, int first_step, int group_size) {
    ct_schedule *schedule = &plan->schedule;
    cleat_status status = schedule->status;
    for (int i = first_step; i < schedule->steps.count && status == CLEAT_OK; i++) {
        ct_step *step = &schedule->steps.items[i];
        step->layer = plan->layers.count;
        if (group_size && !step->fixed_group)
            step->group_size = group_size;
        if (step->item_count > CT_MAX_ELEMENTS)
            status = CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "%s.cl would need too many work-items",
                             step->source->name);
        else if (plan->context)
            status = step->call ? ct_clblast_prepare(plan->context, step->call)
                                : build_step(plan->context, step);
    }
    return status;
}

static cleat_status try_candidate(cleat_plan *plan, const ct_problem *problem,
                                  const ct_candidate *candidate, int group_size) {
    ct_schedule *schedule = &plan->schedule;
    int first_step = schedule->steps.count, first_block = schedule->blocks.count;
    ct_arena scratch = {0};
    ct_inner_lists inner = {.arena = &scratch};
    schedule->inner_lists = &inner;
    candidate->variant->emit(schedule, problem, &candidate->tile);
    schedule->inner_lists = NULL;
    cleat_status status =
        inner.incomplete ? CT_NO_MEMORY() : ct_build_steps(plan, first_step, group_size);
    if (status == CLEAT_OK)
        status = ct_check_candidate(&(ct_trial){plan, problem, candidate, first_step, &inner});
    ct_arena_free(&scratch);
    if (status != CLEAT_OK) {
        while (schedule->steps.count > first_step)
            ct_kernel_destroy(plan->context,
                              &schedule->steps.items[--schedule->steps.count].kernel);
        schedule->blocks.count = first_block;
    }
    return status;
}

static int count_findings(const cleat_context *context) {
    return context ? context->programs.count + context->verdicts.count : 0;
}

// A kernel that is too large for the device is routine. One that the driver gets wrong earns a
// warning, the first time, unless it is the last resort and so becomes the error.
static void report_refusal(cleat_context *context, const ct_node *node,
                           const ct_candidate *candidate, bool broken, bool news) {
    bool warn = broken && news && candidate->variant->propose;
    ct_log(warn ? CLEAT_LOG_WARNING : CLEAT_LOG_DEBUG,
           "%s \"%s\": %s cannot be used, so the next variant is tried: %s", node->label,
           node->name, candidate->name, cleat_last_error());
    if (broken && candidate->tile.half_math) {
        context->half_math_failed = true;
        ct_log(CLEAT_LOG_WARNING,
               "half arithmetic does not work on %s, although it has cl_khr_fp16: halves are "
               "multiplied in fp32",
               context->device.info.name);
    }
}

// Tries the wanted candidates, then the others among the first `usual_count`, in the list's order.
static cleat_status choose(cleat_plan *plan, const ct_node *node, const ct_problem *problem,
                           const ct_candidates *list, const ct_choice *wanted, int usual_count,
                           int *chosen) {
    cleat_status status = CLEAT_OK;
    for (int turn = 0; turn < list->count + usual_count; turn++) {
        const ct_candidate *candidate = &list->items[ *chosen = turn % list->count];
        if (ct_starts_with_name(candidate->name, wanted->name) != (turn < list->count))
            continue;
        if (candidate->tile.half_math && plan->context && plan->context->half_math_failed)
            continue;
        int findings = count_findings(plan->context);
        status =
            try_candidate(plan, problem, candidate, turn < list->count ? wanted->group_size : 0);
        if (status != CLEAT_ERROR_COMPILER && status != CLEAT_ERROR_UNSUPPORTED)
            break;
        report_refusal(plan->context, node, candidate, status == CLEAT_ERROR_COMPILER,
                       count_findings(plan->context) > findings);
    }
    if (status != CLEAT_OK)
        ct_blame(node->label, node->name);
    return status;
}

static double bytes_of(const ct_view *view) {
    return view->block
               ? (double)ct_elements(&view->shape) * (double)cleat_dtype_size(view->type.dtype)
               : 0;
}

// From the second line, scripts/test-drivers learns which variants its tests have missed.
static void log_choice(const ct_node *node, const ct_problem *problem, const ct_candidate *chosen) {
    char all[160] = "";
    const ct_operator *op = node->operation.op;
    for (const ct_variant *variant = op->variants; variant->propose; variant++)
        ct_append(all, sizeof all, "%s ", variant->name);
    ct_log(CLEAT_LOG_DEBUG, "%s \"%s\" %s: %s", node->label, node->name,
           CT_SHAPE_TEXT(&problem->output.shape), chosen->name);
    ct_log(CLEAT_LOG_DEBUG, "variant %s of %s, which has %sgeneric", chosen->variant->name,
           op->name, all);
}

static cleat_status add_layer(cleat_plan *plan, const ct_node *node, const ct_problem *problem,
                              const ct_candidates *list, int chosen) {
    ct_arena *arena = &plan->arena;
    ct_layer *layer = CT_APPEND(arena, &plan->layers);
    const char **names = CT_NEW(arena, const char *, list->count);
    if (!layer || !names)
        return CT_NO_MEMORY();
    for (int i = 0; i < list->count; i++) {
        names[i] = ct_format(arena, "%s", list->items[i].name);
        if (!names[i])
            return CT_NO_MEMORY();
    }
    double outputs = ct_elements(&problem->output.shape), bytes = bytes_of(&problem->output);
    for (int i = 0; i < problem->input_count; i++)
        bytes += bytes_of(&problem->inputs[i]);
    const ct_operator *op = node->operation.op;
    layer->info = (cleat_layer_info){.name = ct_format(arena, "%s", node->name),
                                     .op = ct_format(arena, "%s", node->label),
                                     .variant = names[chosen],
                                     .candidates = names,
                                     .candidate_count = list->count,
                                     .output_shape = problem->output.shape,
                                     .flops = op->flops ? op->flops(problem) : outputs,
                                     .bytes = bytes};
    layer->inputs = problem->inputs;
    layer->output = problem->output;
    if (plan->context)
        log_choice(node, problem, &list->items[chosen]);
    return layer->info.name && layer->info.op ? CLEAT_OK : CT_NO_MEMORY();
}

static ct_choice wanted_for(const ct_target *target, const cleat_graph *graph,
                            const ct_node *node) {
    const cleat_context *context = target->context;
    ct_choice choice = target->preferred;
    if (!context || *choice.name)
        return choice;
    memcpy(choice.name, context->preferred, sizeof choice.name);
    if (*choice.name || context->tuning.layers.count == 0)
        return choice;
    ct_signature signature = ct_signature_of(graph, node);
    const ct_choice *tuned = ct_find_choice(context, signature.text);
    return tuned ? *tuned : choice;
}

// A wanted candidate that only the tuner tries joins the end of the list.
static cleat_status add_wanted(ct_arena *scratch, const ct_schedule *schedule,
                               const ct_problem *problem, const char *name, ct_candidates *list) {
    int count = list->count;
    bool listed = !*name;
    for (int i = 0; i < count && !listed; i++)
        listed = ct_starts_with_name(list->items[i].name, name);
    if (listed)
        return CLEAT_OK;
    CT_TRY(ct_list_further_candidates(scratch, schedule, problem, name, list));
    list->count = CT_MIN(list->count, count + 1);
    return CLEAT_OK;
}

static cleat_status lower(cleat_plan *plan, ct_arena *scratch, const ct_node *node,
                          const ct_problem *problem, const ct_choice *wanted) {
    ct_candidates list;
    ct_list_candidates(&plan->schedule, problem, &list);
    int steps_before = plan->schedule.steps.count, usual_count = list.count, chosen = 0;
    CT_TRY(add_wanted(scratch, &plan->schedule, problem, wanted->name, &list));
    CT_TRY(choose(plan, node, problem, &list, wanted, usual_count, &chosen));
    if (plan->schedule.steps.count == steps_before)
        return CLEAT_OK;
    return add_layer(plan, node, problem, &list, chosen);
}

cleat_status ct_lower(cleat_plan *plan, const cleat_graph *graph, const ct_node *node,
                      const ct_view *views) {
    if (ct_elements(&views[node->output].shape) == 0)
        return CLEAT_OK;
    ct_view *inputs = CT_NEW(&plan->arena, ct_view, node->input_count);
    if (!inputs)
        return CT_NO_MEMORY();
    for (int i = 0; i < node->input_count; i++)
        inputs[i] = views[node->inputs[i]];
    ct_problem problem = {&node->operation, inputs, node->input_count, views[node->output]};
    ct_choice wanted = wanted_for(&plan->schedule.target, graph, node);
    ct_arena scratch = {0};
    cleat_status status = lower(plan, &scratch, node, &problem, &wanted);
    ct_arena_free(&scratch);
    return status;
}
