#include "cl/context.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "cl/buffer.h"
#include "cl/device_list.h"

#include <string.h>

static cleat_status open_listed_device(cleat_context *context, const cleat_device_list *list,
                                       const char *selector) {
    int index;
    CT_TRY(cleat_device_list_select(list, selector, &index));
    const ct_device *listed = &list->devices.items[index];
    context->api = list->api;
    context->api.library = NULL; // The name belongs to the list.
    CT_TRY(ct_device_query(&context->arena, &context->api, listed->platform, listed->id,
                           &context->device));
    context->device.info.index = index;
    context->device.info.platform = listed->info.platform;

    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)listed->platform, 0};
    cl_int code = CL_SUCCESS;
    context->handle = context->api.CreateContext(properties, 1, &listed->id, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return CT_FAIL(CLEAT_ERROR_NO_DEVICE,
                       "cannot open %s: the driver answered %s (%d). Close other programs that "
                       "use it, check its driver, or choose another device",
                       listed->info.name, ct_opencl_error_name(code), (int)code);
    return ct_queue_create(context, &context->queue.handle);
}

static cleat_status open_own_device(cleat_context *context, const char *selector) {
    cleat_device_list *list;
    CT_TRY(cleat_device_list_create(&list));
    cleat_status status = open_listed_device(context, list, selector);
    cleat_device_list_destroy(list);
    return status;
}

// Fills in the context and device that the borrowed queue belongs to.
static cleat_status inspect_queue(const ct_api *api, cleat_context_desc *desc) {
    cl_command_queue queue = desc->opencl_queue;
    cl_context owner = NULL;
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    if (api->GetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &owner, NULL) ||
        api->GetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL) ||
        api->GetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL))
        return CT_INVALID("opencl_queue is not a valid cl_command_queue");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return CT_INVALID("opencl_queue runs out of order: give Cleat an in-order queue, or only "
                          "the cl_context");
    if ((desc->opencl_context && desc->opencl_context != owner) ||
        (desc->opencl_device && desc->opencl_device != device))
        return CT_INVALID("opencl_queue belongs to another context or device than the one given "
                          "with it: give the queue alone");
    desc->opencl_context = owner;
    desc->opencl_device = device;
    return CLEAT_OK;
}

// Takes the borrowed context's first device, or checks that the one given is among its devices.
static cleat_status inspect_context(const ct_api *api, cleat_context_desc *desc) {
    cl_device_id devices[CT_MOST_DEVICES] = {0};
    if (api->GetContextInfo(desc->opencl_context, CL_CONTEXT_DEVICES, sizeof devices, devices,
                            NULL) != CL_SUCCESS)
        return CT_INVALID("opencl_context is not a valid cl_context");
    if (!desc->opencl_device)
        desc->opencl_device = devices[0];
    for (int i = 0; i < CT_MOST_DEVICES; i++)
        if (devices[i] && devices[i] == desc->opencl_device)
            return CLEAT_OK;
    return CT_INVALID("opencl_device is not one of the devices of opencl_context");
}

static cleat_status borrow_device(cleat_context *context, cleat_context_desc *desc) {
    if (desc->device)
        return CT_INVALID(
            "a borrowed context or queue already has its device: leave `device` NULL");
    if (!desc->opencl_queue && !desc->opencl_context)
        return CT_INVALID("opencl_device needs its opencl_context too");
    const ct_api *api = &context->api;
    CT_TRY(ct_api_open(&context->arena, &context->api));
    CT_TRY(desc->opencl_queue ? inspect_queue(api, desc) : inspect_context(api, desc));
    CT_TRY(ct_device_query(&context->arena, api, NULL, desc->opencl_device, &context->device));
    if (context->device.info.problem)
        return CT_FAIL(CLEAT_ERROR_NO_DEVICE, "%s cannot be used: %s", context->device.info.name,
                       context->device.info.problem);

    CT_TRY(ct_check(api->RetainContext(desc->opencl_context), "retain the context"));
    context->handle = desc->opencl_context;
    if (!desc->opencl_queue)
        return ct_queue_create(context, &context->queue.handle);
    CT_TRY(ct_check(api->RetainCommandQueue(desc->opencl_queue), "retain the queue"));
    context->queue.handle = desc->opencl_queue;
    return CLEAT_OK;
}

static const char *choose_cache_dir(ct_arena *arena, const char *given) {
    char path[CT_PATH_SIZE];
    if (given || ct_environment("CLEAT_CACHE_DIR", path, sizeof path))
        return ct_format(arena, "%s", given ? given : path);
    return ct_user_cache_dir(path, sizeof path) ? ct_format(arena, "%s/cleat", path) : "";
}

static cleat_status choose_checking(cleat_context *context, cleat_checking checking) {
    if ((unsigned)checking > CLEAT_CHECK_NEVER)
        return CT_INVALID("%d is not a cleat_checking", (int)checking);
    char setting[16];
    if (checking == CLEAT_CHECK_DEFAULT &&
        ct_environment("CLEAT_CHECK_VARIANTS", setting, sizeof setting)) {
        if (strcmp(setting, "0") != 0 && strcmp(setting, "1") != 0)
            return CT_INVALID("CLEAT_CHECK_VARIANTS is \"%s\": set it to 1 or 0, or unset it",
                              setting);
        checking = *setting == '1' ? CLEAT_CHECK_ALWAYS : CLEAT_CHECK_NEVER;
    }
    context->checks_variants = checking == CLEAT_CHECK_DEFAULT ? !context->device.quirks.trusted
                                                               : checking == CLEAT_CHECK_ALWAYS;
    return CLEAT_OK;
}

static cleat_status set_up(cleat_context *context, cleat_context_desc *desc) {
    if ((unsigned)desc->precision > CLEAT_PRECISION_F16)
        return CT_INVALID("%d is not a cleat_precision", (int)desc->precision);
    context->precision = desc->precision;
    char setting[64];
    const char *forced = desc->family;
    if (!forced || !*forced)
        forced = ct_environment("CLEAT_FAMILY", setting, sizeof setting) ? setting : NULL;
    if (forced)
        CT_TRY(ct_family_named(forced, &context->family));

    bool borrowed = desc->opencl_queue || desc->opencl_context || desc->opencl_device;
    CT_TRY(borrowed ? borrow_device(context, desc) : open_own_device(context, desc->device));
    if (!forced)
        context->family = context->device.family;
    context->max_buffer_size = context->device.max_buffer_size;
    if (desc->max_buffer_size)
        context->max_buffer_size = CT_MIN(context->max_buffer_size, desc->max_buffer_size);
    context->max_launch_work = desc->max_launch_work;
    context->poison_memory = desc->poison_memory;
    context->own_kernels_only = desc->own_kernels_only;
    CT_TRY(choose_checking(context, desc->check_variants));
    context->cache_dir = choose_cache_dir(&context->arena, desc->cache_dir);
    if (!context->cache_dir)
        return CT_NO_MEMORY();
    ct_log(CLEAT_LOG_INFO, "using %s (%u compute units, %s, driver %s) with the %s kernels",
           context->device.info.name, (unsigned)context->device.info.compute_units,
           context->device.info.version, context->device.info.driver_version,
           cleat_context_family(context));
    return ct_load_tuning(context, desc->tuning_file);
}

cleat_status cleat_context_create(const cleat_context_desc *desc, cleat_context **context) {
    CT_REQUIRE(context);
    *context = NULL;
    cleat_context_desc settings;
    CT_TRY(CT_READ_DESCRIPTOR(&settings, desc));
    cleat_context *made = ct_allocate_owner(sizeof *made);
    if (!made)
        return CT_NO_MEMORY();
    made->references = 1;
    cleat_status status = set_up(made, &settings);
    if (status == CLEAT_OK)
        *context = made;
    else
        cleat_context_destroy(made);
    return status;
}

// Under the lock, because a garbage collector may destroy handles on any thread.
static int add_references(cleat_context *context, int count) {
    ct_global_lock();
    int references = context->references += count;
    ct_global_unlock();
    return references;
}

cleat_context *ct_context_retain(cleat_context *context) {
    add_references(context, 1);
    return context;
}

void cleat_context_destroy(cleat_context *context) {
    if (!context || add_references(context, -1) > 0)
        return;
    ct_queue_release(context);
    ct_programs_release(context);
    ct_clblast_release(context);
    ct_buffer_destroy(context, context->faults.buffer);
    if (context->handle)
        context->api.ReleaseContext(context->handle);
    ct_arena_free(&context->arena);
}

const cleat_device_info *cleat_context_device(const cleat_context *context) {
    return context ? &context->device.info : NULL;
}

const char *cleat_context_family(const cleat_context *context) {
    return context ? cleat_family_name(context->family) : NULL;
}

cleat_precision cleat_context_precision(const cleat_context *context) {
    return context ? context->precision : CLEAT_PRECISION_F32;
}

const char *cleat_context_cache_dir(const cleat_context *context) {
    return context ? context->cache_dir : NULL;
}

const char *cleat_context_tuning_file(const cleat_context *context) {
    return context ? context->tuning.path : NULL;
}

void *cleat_context_opencl_context(const cleat_context *context) {
    return context ? context->handle : NULL;
}

void *cleat_context_opencl_queue(const cleat_context *context) {
    return context ? context->queue.handle : NULL;
}

cleat_status cleat_context_prefer_variant(cleat_context *context, const char *name) {
    CT_REQUIRE(context);
    if (name && strlen(name) >= sizeof context->preferred)
        return CT_INVALID("no variant has a name as long as \"%s\"", name);
    snprintf(context->preferred, sizeof context->preferred, "%s", name ? name : "");
    return CLEAT_OK;
}
