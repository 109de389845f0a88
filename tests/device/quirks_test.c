// Drivers with habits that have tripped other libraries.
#include "device/workload.h"

#include <math.h>

RIG_SUITE(quirks);

static void close_without_a_broken_rule(cleat_context *context) {
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("broken rules"), 0);
    cr_assert_eq(rig_count("references"), 0);
}

// From host arrays, from tensors, with an upload on the second queue, and timed.
static void run_in_every_way(workload *work, cleat_context *context) {
    cleat_plan *plan = workload_plan(work, context);
    ASSERT_OK(workload_run(work, plan));
    cr_assert(workload_is_right(work));
    workload_tensors tensors = workload_tensors_create(work, context);
    ASSERT_OK(cleat_tensor_start_write(tensors.input, work->input, work->input_bytes));
    ASSERT_OK(cleat_plan_run(plan, &tensors.input, &tensors.output));
    workload_check_output(work, tensors.output);
    double *milliseconds = CT_NEW(&rig_arena, double, cleat_plan_layer_count(plan));
    ASSERT_OK(cleat_plan_profile(plan, &tensors.input, &tensors.output, milliseconds));
    cr_assert_gt(milliseconds[0], 0);
    workload_tensors_destroy(&tensors);
    cleat_plan_destroy(plan);
}

Test(quirks, a_driver_of_opencl_1_1_behind_a_newer_loader_gets_no_newer_call) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_VERSION" : "OpenCL 1.1 CUDA"} ]} ]));
    cleat_context *context = rig_context(NULL);
    run_in_every_way(workload_layers(), context);
    close_without_a_broken_rule(context);
}

Test(quirks, a_mali_that_hangs_on_a_profiling_queue_is_timed_by_the_host) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_NAME" : "Mali-T628"} ]} ]));
    setenv("FAKECL_PROFILING_HANGS", "1", 1);
    cleat_context *context = rig_context(NULL);
    run_in_every_way(workload_layers(), context);
    close_without_a_broken_rule(context);
}

Test(quirks, tensors_of_odd_sizes_suit_a_base_alignment_of_2048_bytes) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_MEM_BASE_ADDR_ALIGN" : 16384} ]} ]));
    cleat_context *context = rig_context(NULL);
    run_in_every_way(workload_layers(), context);
    close_without_a_broken_rule(context);
}

static const float *output_on_memory(workload *work, const char *family, const char *dirty) {
    setenv("FAKECL_DIRTY_MEMORY", dirty, 1);
    cleat_context *context = rig_context(family);
    ASSERT_OK(workload_attempt(work, context));
    close_without_a_broken_rule(context);
    return ct_duplicate(&rig_arena, work->output, 1, work->output_bytes);
}

// The product has a beta of 0.
Test(quirks, new_buffers_full_of_nan_change_no_result) {
    rig_imitate(NULL);
    workload *works[] = {workload_product(), workload_layers()};
    for (int i = 0; i < 2 * CT_COUNT(works); i++) {
        workload *work = works[i / 2];
        const char *family = i % 2 ? "nvidia" : NULL;
        const float *usual = output_on_memory(work, family, "");
        cr_assert_arr_eq(output_on_memory(work, family, "1"), usual, work->output_bytes);
    }
}

Test(quirks, a_chain_of_2000_layers_never_floods_a_malis_queue) {
    enum { LAYERS = 2000 };
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_NAME" : "Mali-T628"} ]} ]));
    setenv("FAKECL_QUEUE_LIMIT", "256", 1);
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan = workload_softmax_chain(context, LAYERS, 2);
    float pair[] = {3, 0};
    ASSERT_OK(cleat_plan_run_host(plan, (const void *[]){pair}, (void *[]){pair}));
    cr_assert_geq(rig_count("clEnqueueNDRangeKernel"), LAYERS);
    cr_assert_gt(rig_count("clFlush"), LAYERS / 256);
    cr_assert(fabsf(pair[0] - 0.5F) < 1e-6F && fabsf(pair[1] - 0.5F) < 1e-6F);
    cleat_plan_destroy(plan);
    close_without_a_broken_rule(context);
}

static const char *device_opened(const char *selector) {
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.device = selector), &context));
    const char *name = ct_format(&rig_arena, "%s", cleat_context_device(context)->name);
    cleat_context_destroy(context);
    return name;
}

Test(quirks, a_discrete_gpu_beats_an_earlier_integrated_one_with_more_local_memory) {
    rig_imitate(JSON([ {
        "devices" : [
            {
                "CL_DEVICE_NAME" : "HD Graphics",
                "CL_DEVICE_TYPE" : "CL_DEVICE_TYPE_GPU",
                "CL_DEVICE_HOST_UNIFIED_MEMORY" : true,
                "CL_DEVICE_LOCAL_MEM_SIZE" : 65536
            },
            {
                "CL_DEVICE_NAME" : "GeForce",
                "CL_DEVICE_TYPE" : "CL_DEVICE_TYPE_GPU",
                "CL_DEVICE_HOST_UNIFIED_MEMORY" : false,
                "CL_DEVICE_LOCAL_MEM_SIZE" : 49152
            }
        ]
    } ]));
    rig_listen(CLEAT_LOG_INFO);
    cr_assert_str_eq(device_opened(NULL), "GeForce");
    ASSERT_HAS(rig_log(), "using GeForce");
    cr_assert_str_eq(device_opened("0"), "HD Graphics");
}
