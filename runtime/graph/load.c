// Putting a schedule on the device.
#include "base/numbers.h"
#include "graph/plan.h"
#include "ops/pack.h"

#include <math.h>

// CLBlast takes no offset into its workspace, so that is a pool of its own: the last.
static cleat_status add_workspace(cleat_plan *plan) {
    size_t bytes = 0;
    for (int i = 0; i < plan->schedule.steps.count; i++)
        if (plan->schedule.steps.items[i].call)
            bytes = CT_MAX(bytes, plan->schedule.steps.items[i].call->workspace_bytes);
    if (bytes == 0)
        return CLEAT_OK;
    ct_pool *pool = CT_APPEND(&plan->arena, &plan->pools);
    if (!pool)
        return CT_NO_MEMORY();
    *pool = (ct_pool){.kind = CT_SCRATCH, .bytes = (int64_t)bytes};
    return CLEAT_OK;
}

static cleat_status allocate_pools(cleat_plan *plan) {
    const cleat_device_info *device = &plan->context->device.info;
    cleat_memory_info memory = CLEAT_MEMORY_INFO();
    CT_TRY(cleat_plan_memory(plan, &memory));
    uint64_t total = memory.weights + memory.scratch + memory.inputs_outputs;
    // Drivers that allocate lazily would accept it all, and fail at the first launch.
    if (device->global_memory && total > device->global_memory)
        return CT_FAIL(CLEAT_ERROR_DEVICE_MEMORY,
                       "the plan needs %llu bytes, but %s has %llu: use a smaller batch or model",
                       (unsigned long long)total, device->name,
                       (unsigned long long)device->global_memory);
    if (plan->keeper)
        CT_TRY(plan->keeper->lend(plan));
    for (int i = 0; i < plan->pools.count; i++) {
        ct_pool *pool = &plan->pools.items[i];
        cleat_status status =
            pool->buffer ? CLEAT_OK
                         : ct_buffer_create(plan->context, (size_t)pool->bytes, &pool->buffer);
        if (status == CLEAT_ERROR_DEVICE_MEMORY)
            ct_set_error("the plan needs %llu bytes: %s", (unsigned long long)total,
                         cleat_last_error());
        CT_TRY(status);
    }
    return CLEAT_OK;
}

static cleat_status upload(cleat_plan *plan, const ct_block *block) {
    ct_arena scratch = {0};
    const void *data = ct_arrange_constant(&scratch, block);
    size_t bytes = (size_t)ct_block_bytes(block);
    ct_region region = {plan->pools.items[block->buffer].buffer, (size_t)block->offset, bytes, 1,
                        bytes};
    cleat_status status =
        data ? ct_buffer_write(plan->context, &region, data, true) : CT_NO_MEMORY();
    ct_arena_free(&scratch);
    return status;
}

static cleat_status upload_constants(cleat_plan *plan) {
    const ct_schedule *schedule = &plan->schedule;
    for (int i = 0; i < schedule->blocks.count; i++) {
        const ct_block *block = &schedule->blocks.items[i];
        if (block->kind == CT_CONSTANT && block->first_layer >= 0 &&
            !plan->pools.items[block->buffer].store)
            CT_TRY(upload(plan, block));
    }
    for (int i = 0; i < plan->pools.count; i++) {
        ct_pool *pool = &plan->pools.items[i];
        if (pool->kind == CT_CONSTANT && !pool->store)
            CT_TRY(ct_store_create(plan->context, schedule, i, pool->buffer, &pool->store));
    }
    return CLEAT_OK;
}

cleat_status ct_bind_argument(cleat_plan *plan, const ct_step *step, int argument, cl_mem buffer,
                              int offset) {
    int32_t start = offset + step->arguments[argument + 1].value.integers[0];
    if (step->call) {
        step->call->matrices[argument / 2].buffer = buffer;
        step->call->matrices[argument / 2].offset = start;
        return CLEAT_OK;
    }
    CT_TRY(ct_kernel_set_argument(plan->context, &step->kernel, argument, sizeof(cl_mem), &buffer));
    return ct_kernel_set_argument(plan->context, &step->kernel, argument + 1, sizeof start, &start);
}

static cleat_status set_arguments(cleat_plan *plan, int step_index) {
    const ct_step *step = &plan->schedule.steps.items[step_index];
    if (step->call && step->call->workspace_bytes)
        step->call->workspace = plan->pools.items[plan->pools.count - 1].buffer;
    for (int i = 0; i < step->argument_count; i++) {
        const ct_argument *argument = &step->arguments[i];
        const ct_block *block = &plan->schedule.blocks.items[argument->block];
        if (argument->kind == CT_NUMBERS) {
            CT_TRY(ct_kernel_set_argument(plan->context, &step->kernel, i, (size_t)argument->size,
                                          &argument->value));
        } else if (argument->kind == CT_BUFFER && block->kind != CT_EXTERNAL) {
            CT_TRY(ct_bind_argument(
                plan, step, i, plan->pools.items[block->buffer].buffer,
                (int)(block->offset / (int64_t)cleat_dtype_size(block->type.dtype))));
        } else if (argument->kind == CT_FAULTS) {
            cl_mem faults;
            CT_TRY(ct_fault_buffer(plan->context, &faults));
            CT_TRY(
                ct_kernel_set_argument(plan->context, &step->kernel, i, sizeof(cl_mem), &faults));
            plan->may_fault = true;
        }
    }
    return CLEAT_OK;
}

static cleat_status list_bindings(cleat_plan *plan, int step_index) {
    const ct_step *step = &plan->schedule.steps.items[step_index];
    for (int i = 0; i < step->argument_count; i++) {
        const ct_block *block = &plan->schedule.blocks.items[step->arguments[i].block];
        if (step->arguments[i].kind != CT_BUFFER || block->kind != CT_EXTERNAL)
            continue;
        ct_binding *binding = CT_APPEND(&plan->arena, &plan->bindings);
        if (!binding)
            return CT_NO_MEMORY();
        *binding = (ct_binding){block->external, step_index, i};
    }
    return CLEAT_OK;
}

cleat_status ct_bind_pools(cleat_plan *plan) {
    for (int i = 0; i < plan->schedule.steps.count; i++)
        CT_TRY(set_arguments(plan, i));
    return CLEAT_OK;
}

// A launch that leaves most of the device idle takes as long as one that fills it.
static double busy_work(const ct_target *target, double work, double items) {
    return work * fmax((double)target->compute_units * target->family.items_to_fill / items, 1);
}

// Splitting cannot shorten what one work-item does. This much may take a slow GPU seconds.
static void warn_of_long_items(const cleat_plan *plan, const ct_step *step) {
    enum { LONGEST_ITEM = 1 << 26 };
    const ct_target *target = &plan->schedule.target;
    if (target->family.cpu || step->call || step->work <= (double)step->item_count * LONGEST_ITEM)
        return;
    const cleat_layer_info *layer = &plan->layers.items[step->layer].info;
    ct_log(CLEAT_LOG_WARNING,
           "%s \"%s\" has so long a sum that a display watchdog may end it: shorten that axis, or "
           "use a GPU that drives no display",
           layer->op, layer->name);
}

// `unflushed` is the work enqueued since the last flush, which a driver may submit as one.
static cleat_status add_launches(cleat_plan *plan, const ct_step *step, double *unflushed) {
    double limit = plan->schedule.target.max_launch_work;
    int groups = ct_divide_up((int)step->item_count, step->group_size);
    int pieces = limit > 0 ? (int)fmin(fmax(ceil(step->work / limit), 1), groups) : 1;
    int piece_groups = ct_divide_up(groups, pieces);
    if (plan->context->device.quirks.max_groups)
        piece_groups = CT_MIN(piece_groups, plan->context->device.quirks.max_groups);

    warn_of_long_items(plan, step);
    ct_layer *layer = &plan->layers.items[step->layer];
    if (layer->info.launch_count == 0)
        layer->first_launch = plan->launches.count;
    size_t size = (size_t)step->group_size;
    for (int64_t first = 0; first < groups; first += piece_groups) {
        int count = (int)CT_MIN(piece_groups, groups - first);
        ct_launch *launch = CT_APPEND(&plan->arena, &plan->launches);
        if (!launch)
            return CT_NO_MEMORY();
        *unflushed += busy_work(&plan->schedule.target, step->work * count / groups,
                                (double)count * step->group_size);
        *launch = (ct_launch){step->kernel.handle,
                              (size_t)first * size,
                              (size_t)count * size,
                              size,
                              limit > 0 && *unflushed >= limit / 2,
                              step->call};
        if (launch->flush)
            *unflushed = 0;
        layer->info.launch_count++;
    }
    return CLEAT_OK;
}

cleat_status ct_load(cleat_plan *plan) {
    const ct_schedule *schedule = &plan->schedule;
    CT_TRY(add_workspace(plan));
    CT_TRY(allocate_pools(plan));
    CT_TRY(upload_constants(plan));
    CT_TRY(ct_bind_pools(plan));
    double unflushed = 0;
    for (int i = 0; i < schedule->steps.count; i++) {
        CT_TRY(list_bindings(plan, i));
        CT_TRY(add_launches(plan, &schedule->steps.items[i], &unflushed));
    }
    // Otherwise a driver that batches would start the end of a run only when the host waits for it.
    if (plan->launches.count > 0)
        plan->launches.items[plan->launches.count - 1].flush = true;
    return CLEAT_OK;
}
