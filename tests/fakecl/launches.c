// Launches: the limits that they must keep, and the ways in which they go wrong.
#include "internal.h"

#include <time.h>

typedef struct launch {
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *offset, *global, *local;
} launch;

static size_t product_of(const size_t *sizes, cl_uint count) {
    size_t product = 1;
    for (cl_uint i = 0; i < count; i++)
        product *= sizes[i];
    return product;
}

// ---- Limits ----

static cl_int check_group(const launch *l) {
    const note *kernel = note_on(l->kernel);
    for (cl_uint i = 0; i < l->dimensions; i++) {
        size_t limit = device_item_limit(kernel->device, i);
        if (l->local[i] > limit)
            return break_rule(CL_INVALID_WORK_ITEM_SIZE, "work-item size",
                              "%s has %zu along axis %u, where %zu fit", kernel->name, l->local[i],
                              i, limit);
        if (l->local[i] == 0 || l->global[i] % l->local[i] != 0)
            return break_rule(CL_INVALID_WORK_GROUP_SIZE, "global size",
                              "%s has %zu work-items in groups of %zu", kernel->name, l->global[i],
                              l->local[i]);
    }
    size_t items = product_of(l->local, l->dimensions), limit = kernel_group_limit(l->kernel);
    if (items > limit)
        return break_rule(CL_INVALID_WORK_GROUP_SIZE, "work-group size",
                          "%s has %zu, where %zu fit", kernel->name, items, limit);
    return CL_SUCCESS;
}

static cl_int check_limit(const note *kernel, const char *rule, cl_ulong amount,
                          cl_device_info query) {
    cl_ulong limit = device_number(kernel->device, query);
    if (amount <= limit)
        return CL_SUCCESS;
    return break_rule(CL_OUT_OF_RESOURCES, rule, "%s needs %llu, where %llu fit, with %s",
                      kernel->name, (unsigned long long)amount, (unsigned long long)limit,
                      kernel->options);
}

// Arguments are laid out as in a struct.
static cl_int check_needs(const note *kernel) {
    size_t pointer = (size_t)device_number(kernel->device, CL_DEVICE_ADDRESS_BITS) / 8;
    size_t bytes = 0, constant = kernel->constant_bytes, constant_count = constant > 0;
    for (const argument *a = kernel->arguments; a < kernel->arguments + MOST_ARGUMENTS && a->size;
         a++) {
        size_t size = a->space == BY_VALUE ? a->size : pointer;
        bytes = round_up(bytes, size & -size) + size;
        if (a->space == IN_CONSTANT && a->buffer) {
            constant += note_on(a->buffer)->buffer_size;
            constant_count++;
        }
    }
    TRY(check_limit(kernel, "argument bytes", bytes, CL_DEVICE_MAX_PARAMETER_SIZE));
    TRY(check_limit(kernel, "constant arguments", constant_count, CL_DEVICE_MAX_CONSTANT_ARGS));
    TRY(check_limit(kernel, "constant memory", constant, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE));
    return check_limit(kernel, "local memory", kernel_local_bytes(kernel),
                       CL_DEVICE_LOCAL_MEM_SIZE);
}

static cl_int use_arguments(const note *kernel) {
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        if (kernel->arguments[i].buffer)
            TRY(use_buffer(kernel->arguments[i].buffer));
    return CL_SUCCESS;
}

// ---- Faults ----

static void dawdle(const launch *l) {
    size_t fast_group = (size_t)number_setting("FAKECL_FAST_GROUP");
    if (is_singled_out("FAKECL_SLOW_KERNELS", note_on(l->kernel)) ||
        (fast_group && l->local && *l->local != fast_group))
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

// The status of a launch that is accepted and then dies, or 0.
static cl_int fate_of(const launch *l, note *queue) {
    size_t items = product_of(l->global, l->dimensions);
    cl_ulong patience = number_setting("FAKECL_WATCHDOG");
    raise_counter("largest launch", (long)items);
    if (patience && items > patience) {
        add_to_counter("resets", 1);
        return queue->status = CL_OUT_OF_RESOURCES;
    }
    if (is_singled_out("FAKECL_DYING_KERNELS", note_on(l->kernel)))
        return CL_OUT_OF_RESOURCES;
    return (cl_int)number_setting("FAKECL_EVENT_STATUS");
}

// How much of the first axis is really computed.
static size_t items_to_run(const launch *l) {
    const note *kernel = note_on(l->kernel);
    if (kernel->serial || setting("FAKECL_WRONG_RESULTS") ||
        is_singled_out("FAKECL_WRONG_KERNELS", kernel))
        return 0;
    size_t group = l->local && *l->local ? *l->local : 1;
    return is_singled_out("FAKECL_SHORT_KERNELS", kernel) ? *l->global / group / 2 * group
                                                          : *l->global;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint num_events, const cl_event *wait_list, cl_event *event) {
    BEGIN();
    if (work_dim < 1 || work_dim > 3)
        return CL_INVALID_WORK_DIMENSION;
    const launch l = {kernel, work_dim, offset, global, local};
    if (local)
        TRY(check_group(&l));
    if (is_strict(note_on(kernel)->device))
        TRY(check_needs(note_on(kernel)));
    TRY(use_arguments(note_on(kernel)));
    if (is_singled_out("FAKECL_REFUSED_KERNELS", note_on(kernel)))
        return CL_OUT_OF_RESOURCES;
    dawdle(&l);
    if (note_on(kernel)->serial)
        record_launch(kernel, offset, global, local);

    note *about = note_on(queue);
    cl_int fate = fate_of(&l, about), status = CL_SUCCESS;
    size_t run[3] = {fate ? 0 : items_to_run(&l), work_dim > 1 ? global[1] : 1,
                     work_dim > 2 ? global[2] : 1};
    if (run[0] > 0)
        status = real.api.clEnqueueNDRangeKernel(queue, kernel, work_dim, offset, run, local,
                                                 num_events, wait_list, event);
    else if (event)
        status = real.api.clEnqueueMarker(queue, event);
    if (status <= CL_INVALID_VALUE)
        return break_rule(status, "real driver", "it refuses to launch %s: %d",
                          note_on(kernel)->name, status);
    TRY(status);

    about->launches++;
    raise_counter("deepest queue", about->launches - about->awaited);
    if (event)
        adopt(*event, (note){.queue = about, .launches = about->launches, .status = fate});
    return CL_SUCCESS;
}
