// Drivers that allow far smaller work-groups than the GPU families would like.
#include "device/workload.h"

RIG_SUITE(limits);

// The generic kernels would give right results too, so the convolution must get a tuned `variant`.
static void assert_right_within_limits(const char *family, const char *variant) {
    workload *work = workload_layers();
    rig_listen(CLEAT_LOG_WARNING);
    cleat_context *context = rig_context(family);
    cleat_plan *plan = workload_plan(work, context);
    ASSERT_OK(workload_run(work, plan));
    cr_assert(workload_is_right(work));
    cr_assert_eq(rig_count("broken rules"), 0);
    cr_assert_null(strstr(rig_log(), "compiler"), "%s", rig_log());
    ASSERT_HAS(cleat_plan_layer(plan, 0)->variant, variant);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}

Test(limits, local_tiles_fit_kernels_that_allow_64_items) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_MAX_WORK_GROUP_SIZE" : 256} ]} ]));
    setenv("FAKECL_KERNEL_GROUP_SIZE", "64", 1);
    assert_right_within_limits("nvidia", "local_tile");
}

Test(limits, register_tiles_fit_kernels_that_allow_32_items) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_MAX_WORK_GROUP_SIZE" : 256} ]} ]));
    setenv("FAKECL_KERNEL_GROUP_SIZE", "32", 1);
    assert_right_within_limits("midgard", "register_tile");
}

Test(limits, local_tiles_give_way_where_kernels_allow_32_items) {
    rig_imitate(NULL);
    setenv("FAKECL_KERNEL_GROUP_SIZE", "32", 1);
    assert_right_within_limits("nvidia", "register_tile");
}

Test(limits, groups_fit_the_limit_of_each_dimension) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_MAX_WORK_ITEM_SIZES" : [ 32, 1, 1 ]} ]} ]));
    assert_right_within_limits("nvidia", "register_tile");
}

Test(limits, local_tiles_need_only_the_first_dimension) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_MAX_WORK_ITEM_SIZES" : [ 1024, 1, 1 ]} ]} ]));
    assert_right_within_limits("nvidia", "local_tile");
}

Test(limits, a_device_that_reports_no_limits_still_computes) {
    rig_imitate(JSON([ {
        "devices" : [ {
            "CL_DEVICE_MAX_WORK_GROUP_SIZE" : null,
            "CL_DEVICE_MAX_WORK_ITEM_SIZES" : null,
            "CL_DEVICE_MAX_COMPUTE_UNITS" : null,
            "CL_DEVICE_LOCAL_MEM_SIZE" : null,
            "CL_DEVICE_MAX_MEM_ALLOC_SIZE" : null,
            "CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT" : null
        } ]
    } ]));
    cleat_context *context = rig_context("nvidia");
    ASSERT_OK(workload_attempt(workload_product(), context));
    cleat_context_destroy(context);
}

// As on Adreno 3xx and VideoCore IV.
Test(limits, arguments_fit_256_bytes_on_a_32_bit_device) {
    rig_imitate(JSON([
        {"devices" : [ {"CL_DEVICE_MAX_PARAMETER_SIZE" : 256, "CL_DEVICE_ADDRESS_BITS" : 32} ]}
    ]));
    assert_right_within_limits("adreno", "register_tile");
    assert_right_within_limits("generic", "generic");
}
