// Opening OpenCL and listing what it offers, when little or nothing works.
#include "device/rig.h"

#include "base/file.h"

#include <cJSON.h>

RIG_SUITE(discovery);

// The list is empty but no failure, and a context fails with the problem and the advice.
static const cleat_system_info *assert_no_device(cleat_opencl_state state) {
    const cleat_system_info *system = cleat_device_list_system(rig_list());
    cr_assert_eq(system->state, state, "the state is %d: %s", system->state, system->problem);
    ASSERT_HAS(system->advice, "install");
    cleat_context *context = (cleat_context *)&context;
    ASSERT_FAILS(cleat_context_create(NULL, &context), CLEAT_ERROR_NO_DEVICE, system->problem);
    ASSERT_HAS(cleat_last_error(), system->advice);
    cr_assert_null(context);
    return system;
}

Test(discovery, a_missing_library_is_named) {
    setenv("CLEAT_OPENCL_LIBRARY", rig_path("libAbsent.so"), 1);
    const cleat_system_info *system = assert_no_device(CLEAT_OPENCL_NO_LOADER);
    ASSERT_HAS(system->problem, "libAbsent.so");
    cr_assert_str_empty(system->library);
    cr_assert(system->platform_count == 0 && system->device_count == 0);
}

Test(discovery, a_library_without_opencl_is_no_loader) {
    setenv("CLEAT_OPENCL_LIBRARY", "libm.so.6", 1);
    const cleat_system_info *system = assert_no_device(CLEAT_OPENCL_NO_LOADER);
    ASSERT_HAS(system->problem, "libm.so.6");
    ASSERT_HAS(system->problem, "clGetPlatformIDs");
}

Test(discovery, a_loader_without_platforms_means_no_driver) {
    rig_imitate("[]");
    cr_assert_str_eq(assert_no_device(CLEAT_OPENCL_NO_DRIVER)->library, RIG_FAKECL);
}

Test(discovery, a_platform_without_devices_is_named) {
    rig_imitate(JSON([ {"platform" : {"CL_PLATFORM_NAME" : "rusticl"}} ]));
    ASSERT_HAS(assert_no_device(CLEAT_OPENCL_NO_DEVICE)->problem, "rusticl");
}

Test(discovery, a_device_without_a_compiler_is_listed_but_not_used) {
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_COMPILER_AVAILABLE" : false} ]} ]));
    cr_assert_eq(assert_no_device(CLEAT_OPENCL_NO_DEVICE)->device_count, 1);
    ASSERT_HAS(cleat_device_list_device(rig_list(), 0)->problem, "compiler");
}

Test(discovery, broken_platforms_do_not_hide_a_working_one) {
    rig_imitate(JSON([ {}, {"error" : -6}, {"devices" : [ {"CL_DEVICE_NAME" : "Working"} ]} ]));
    const cleat_device_list *list = rig_list();
    const cleat_system_info *system = cleat_device_list_system(list);
    cr_assert(system->state == CLEAT_OPENCL_READY && !system->problem);
    cr_assert(system->platform_count == 3 && system->device_count == 1);
    for (int i = 0; i < 3; i++) {
        const cleat_platform_info *platform = cleat_device_list_platform(list, i);
        cr_assert_eq(platform->device_count, i == 2);
        cr_assert_eq(platform->problem == NULL, i == 2);
    }
    cr_assert_eq(cleat_device_list_device(list, 0)->platform, 2);
    cr_assert(!cleat_device_list_platform(list, 3) && !cleat_device_list_platform(list, -1));
    cr_assert(!cleat_device_list_device(list, 1) && !cleat_device_list_device(list, -1));

    cleat_context *context = rig_context(NULL);
    cr_assert_str_eq(cleat_context_device(context)->name, "Working");
    cleat_context_destroy(context);
}

Test(discovery, what_the_driver_does_not_report_is_zero_or_empty) {
    rig_imitate(JSON([ {
        "devices" : [ {
            "CL_DRIVER_VERSION" : null,
            "CL_DEVICE_GLOBAL_MEM_SIZE" : null,
            "CL_DEVICE_MAX_COMPUTE_UNITS" : null,
            "CL_DEVICE_MAX_WORK_GROUP_SIZE" : null
        } ]
    } ]));
    const cleat_device_info *device = cleat_device_list_device(rig_list(), 0);
    cr_assert_str_empty(device->driver_version);
    cr_assert(!device->global_memory && !device->compute_units && !device->max_work_group_size);
    cr_assert_null(device->problem);
}

// ---- Dumps of real drivers ----

static const char *family_of_dump(const char *id) {
    static const char *const families[][2] = {
        {"fermi", "fermi"},       {"maxwell-940m", "nvidia"}, {"pascal", "nvidia"},
        {"mali-t628", "midgard"}, {"mali-t860", "midgard"},   {"mali-g52", "bifrost"},
        {"mali-g71", "bifrost"},  {"mali-g610", "bifrost"},   {"intel-beignet", "intel"},
        {"intel-gen9", "intel"},  {"adreno-6xx", "adreno"},   {"adreno-3xx", "adreno"},
        {"vivante", "generic"},   {"amd-clover", "amd"},      {"vc4cl", "generic"},
        {"apple-m1", "generic"},
    };
    for (int i = 0; i < CT_COUNT(families); i++)
        if (strcmp(id, families[i][0]) == 0)
            return families[i][1];
    return "(not in this test's table)";
}

static void expect_number(const char *id, const cJSON *dump, const char *key, uint64_t shown) {
    uint64_t reported = (uint64_t)cJSON_GetObjectItem(dump, key)->valuedouble; // 0 for null.
    cr_expect_eq(shown, reported, "%s: %s shows as %llu", id, key, (unsigned long long)shown);
}

static void expect_device(const char *id, const cJSON *dump, const cleat_device_info *device) {
    cr_assert_not_null(device, "%s is not listed", id);
    cr_expect_str_eq(device->family, family_of_dump(id), "%s: the family is %s", id,
                     device->family);
    cr_expect_null(device->problem, "%s: %s", id, device->problem);
    expect_number(id, dump, "CL_DEVICE_VENDOR_ID", device->vendor_id);
    expect_number(id, dump, "CL_DEVICE_MAX_COMPUTE_UNITS", device->compute_units);
    expect_number(id, dump, "CL_DEVICE_MAX_CLOCK_FREQUENCY", device->clock_mhz);
    expect_number(id, dump, "CL_DEVICE_MAX_WORK_GROUP_SIZE", device->max_work_group_size);
    expect_number(id, dump, "CL_DEVICE_GLOBAL_MEM_SIZE", device->global_memory);
    expect_number(id, dump, "CL_DEVICE_MAX_MEM_ALLOC_SIZE", device->max_buffer_size);
    expect_number(id, dump, "CL_DEVICE_LOCAL_MEM_SIZE", device->local_memory);
}

static void expect_dump(cJSON *dump) {
    const char *id = cJSON_GetObjectItem(dump, "id")->valuestring;
    cJSON *devices = cJSON_GetObjectItem(dump, "devices"), *device;
    // The Adreno 3xx sets every bit of its type, which the dump records as null.
    if (cJSON_IsNull(cJSON_GetObjectItem(devices->child, "CL_DEVICE_TYPE")))
        cJSON_ReplaceItemInObject(devices->child, "CL_DEVICE_TYPE", cJSON_CreateNumber(UINT32_MAX));
    char *platform = cJSON_PrintUnformatted(dump);
    rig_imitate(ct_format(&rig_arena, "[%s]", platform));
    cJSON_free(platform);

    const cleat_device_list *list = rig_list();
    int index = 0;
    cJSON_ArrayForEach(device, devices) {
        expect_device(id, device, cleat_device_list_device(list, index++));
    }
}

Test(discovery, real_devices_get_their_family_and_their_own_figures) {
    void *text;
    size_t size;
    if (ct_read_file(&rig_arena, CLEAT_SOURCE_DIR "/../shared/devices.json", 1 << 20, &text, &size))
        cr_skip_test("no dumps of real drivers: %s", cleat_last_error());
    cJSON *dumps = cJSON_Parse(text), *dump;
    cr_assert_gt(cJSON_GetArraySize(dumps), 0);
    cJSON_ArrayForEach(dump, dumps) {
        expect_dump(dump);
    }
    cJSON_Delete(dumps);
}
