// The imitation driver must bite: these tests break each of its rules, with OpenCL's own calls.
#include "device/rig.h"

#include "base/file.h"
#include "cl/api.h"
#include "fakecl/fakecl.h"
#include "support/context.h"

#include <cJSON.h>
#include <stdio.h>

static ct_api cl;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static long broken_so_far;

static void start(void) {
    rig_start();
    if (!clang_is_installed())
        cr_skip_test("clang is not installed, so the imitation driver has no strict devices");
    setenv("FAKECL_RULE_LOG", rig_path("rules"), 1);
}

TestSuite(rules, .init = start, .fini = rig_stop);

static void open_device(void) {
    ASSERT_OK(ct_api_open(&rig_arena, &cl));
    cl_platform_id platform;
    cr_assert_eq(cl.GetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    cr_assert_eq(cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
    context = cl.CreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = cl.CreateCommandQueue(context, device, 0, NULL);
    cr_assert_not_null(queue);
}

static void open_profile(const char *profile) {
    rig_pose_as(profile);
    open_device();
}

// The last call gave `actual`. It must have broken `rule` alone, or none if that is NULL.
static void expect_outcome(const char *call, cl_int actual, cl_int expected, const char *rule) {
    cr_expect_eq(actual, expected, "%s gave %d, not %d", call, actual, expected);
    long broken = rig_count("broken rules");
    cr_expect_eq(broken - broken_so_far, rule != NULL, "%s broke %ld rules", call,
                 broken - broken_so_far);
    broken_so_far = broken;
    void *log = "";
    size_t size;
    if (rule && ct_read_file(&rig_arena, rig_path("rules"), SIZE_MAX, &log, &size) == CLEAT_OK)
        remove(rig_path("rules"));
    cr_expect(!rule || (strstr(log, rule) == log && rig_count(rule) > 0),
              "%s should break \"%s\", but the log has: %s", call, rule, (char *)log);
}
#define KEEPS(call) expect_outcome(#call, call, CL_SUCCESS, NULL)
#define BREAKS(call, code, rule) expect_outcome(#call, call, code, rule)

// ---- The language ----

static cl_program program;

static cl_int build(const char *source, const char *options) {
    program = cl.CreateProgramWithSource(context, 1, &source, NULL, NULL);
    return cl.BuildProgram(program, 1, &device, options, NULL, NULL);
}

#define KERNEL(statement) "kernel void f(global int *p) { " statement "; }\n"
#define ENABLE(extension) "#pragma OPENCL EXTENSION " extension " : enable\n"

Test(rules, a_program_has_only_the_devices_language_and_extensions) {
    static const struct {
        const char *source, *options, *rule, *refusing, *accepting;
    } cases[] = {
        {KERNEL("*p = popcount(*p)"), "", "language", "fermi", "mali-t628"},
        {"static int g(void) { return 1; }" KERNEL("*p = g()"), "-w ", "language", "fermi",
         "vc4cl"},
        {ENABLE("cl_khr_fp16") KERNEL("half h = *p; *p = h * h"), "-w ", "extension", "fermi",
         "mali-t628"},
        {ENABLE("cl_khr_fp64") KERNEL("*p = (double)*p / 3"), "", "extension", "vc4cl", "fermi"},
        {KERNEL("*p = (double)*p / 3"), "", "extension", "vc4cl", "mali-t628"},
        {KERNEL("*p = arm_dot(as_char4(*p), as_char4(*p))"), "", "language", "mali-t628", "vc4cl"},
        {KERNEL("*p = (T)*p * *p >> 31"), "-DT=long", "64-bit integers", "vc4cl", "fermi"},
        {KERNEL("*p = *p * 3000000000 >> 31"), "", "64-bit integers", "vc4cl", "mali-t628"},
    };
    setenv("FAKECL_RECORD", "1", 1); // The real compiler's opinion is not needed.
    for (int i = 0; i < CT_COUNT(cases); i++) {
        const char *source = cases[i].source, *options = cases[i].options;
        open_profile(cases[i].refusing);
        expect_outcome(source, build(source, options), CL_BUILD_PROGRAM_FAILURE, cases[i].rule);
        open_profile(cases[i].accepting);
        expect_outcome(source, build(source, options), CL_SUCCESS, NULL);
    }
    KEEPS(build(KERNEL("*p = 1"), "-cl-std=CL1.2"));
    BREAKS(build(KERNEL("*p = 1"), "-cl-std=CL2.0"), CL_INVALID_BUILD_OPTIONS, "language");
}

// ---- Launches ----

// Each pair of kernels has one that just fits, and one that does not.
static const char kernels[] =
    "typedef struct { char c; float3 v; } cell;\n"
    "#define LOCAL(name, n) kernel void name(global int *p, local int *more) { local cell s[n]; "
    "s[*p & 1].c = 1; barrier(CLK_LOCAL_MEM_FENCE); *p = s[0].c; }\n"
    "LOCAL(local_fits, 31) LOCAL(local_spills, 32)\n"
    "kernel void arguments_fit(int16 a, int16 b, int16 c, int8 d, int4 e, int2 f, int g, "
    "global int *p) {}\n"
    "kernel void arguments_spill(int16 a, int16 b, int16 c, int8 d, int4 e, int2 f, int2 g, "
    "global int *p) {}\n"
    "constant int table[6] = {1, 2, 3};\n"
    "kernel void one_table(global int *p, constant int *a) { *p = table[*p & 3] + *a; }\n"
    "kernel void two_tables(constant int *a, constant int *b) {}\n"
    "kernel void empty(void) {}\n";

#define SMALL_DEVICE                                                                               \
    JSON([ {                                                                                       \
        "devices" : [ {                                                                            \
            "strict" : true,                                                                       \
            "CL_DEVICE_LOCAL_MEM_SIZE" : 1024,                                                     \
            "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE" : 1024,                                           \
            "CL_DEVICE_MAX_CONSTANT_ARGS" : 2,                                                     \
            "CL_DEVICE_MAX_PARAMETER_SIZE" : 256,                                                  \
            "CL_DEVICE_ADDRESS_BITS" : 32                                                          \
        } ]                                                                                        \
    } ])

// An argument is a value of that many bytes, or one of these.
#define BUFFER(bytes) (-(bytes))
#define LOCAL(bytes) ((bytes) + (1 << 20))
#define LAUNCH(name, ...) launch_with(name, (const int[]){__VA_ARGS__, 0})

static cl_int launch_with(const char *name, const int *arguments) {
    static const char zeros[64];
    cl_kernel kernel = cl.CreateKernel(program, name, NULL);
    cr_assert_not_null(kernel, "%s", name);
    for (cl_uint i = 0; arguments[i]; i++) {
        int size = arguments[i];
        cl_mem buffer = size < 0 ? cl.CreateBuffer(context, 0, (size_t)-size, NULL, NULL) : NULL;
        cl_int code = buffer ? cl.SetKernelArg(kernel, i, sizeof(cl_mem), &buffer)
                             : cl.SetKernelArg(kernel, i, (size_t)size % LOCAL(0),
                                               size > LOCAL(0) ? NULL : zeros);
        cr_assert_eq(code, CL_SUCCESS);
    }
    size_t one = 1;
    cl_int code = cl.EnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    cr_assert_eq(cl.Finish(queue), CL_SUCCESS);
    return code;
}

Test(rules, a_kernel_must_fit_the_local_and_constant_memory_and_the_argument_bytes) {
    rig_imitate(SMALL_DEVICE);
    open_device();
    KEEPS(build(kernels, ""));
    KEEPS(LAUNCH("local_fits", BUFFER(4), LOCAL(32)));
    BREAKS(LAUNCH("local_fits", BUFFER(4), LOCAL(36)), CL_OUT_OF_RESOURCES, "local memory");
    BREAKS(LAUNCH("local_spills", BUFFER(4), LOCAL(4)), CL_OUT_OF_RESOURCES, "local memory");
    KEEPS(LAUNCH("arguments_fit", 64, 64, 64, 32, 16, 8, 4, BUFFER(4)));
    BREAKS(LAUNCH("arguments_spill", 64, 64, 64, 32, 16, 8, 8, BUFFER(4)), CL_OUT_OF_RESOURCES,
           "argument bytes");
    KEEPS(LAUNCH("one_table", BUFFER(4), BUFFER(1000)));
    BREAKS(LAUNCH("one_table", BUFFER(4), BUFFER(1004)), CL_OUT_OF_RESOURCES, "constant memory");
    BREAKS(LAUNCH("two_tables", BUFFER(4), BUFFER(4)), CL_OUT_OF_RESOURCES, "constant arguments");
}

static cl_int launch_groups(size_t x, size_t z, size_t group_x, size_t group_z) {
    cl_kernel kernel = cl.CreateKernel(program, "empty", NULL);
    cl_int code = cl.EnqueueNDRangeKernel(queue, kernel, 3, NULL, (size_t[]){x, 1, z},
                                          (size_t[]){group_x, 1, group_z}, 0, NULL, NULL);
    cr_assert_eq(cl.Finish(queue), CL_SUCCESS);
    return code;
}

Test(rules, a_work_group_must_fit_the_device_each_axis_the_kernel_and_the_launch) {
    open_profile("fermi");
    KEEPS(build(kernels, ""));
    KEEPS(launch_groups(32, 64, 16, 64));
    BREAKS(launch_groups(32, 64, 32, 64), CL_INVALID_WORK_GROUP_SIZE, "work-group size");
    BREAKS(launch_groups(1, 65, 1, 65), CL_INVALID_WORK_ITEM_SIZE, "work-item size");
    BREAKS(launch_groups(33, 64, 16, 64), CL_INVALID_WORK_GROUP_SIZE, "global size");
    setenv("FAKECL_KERNEL_GROUP_SIZE", "512", 1);
    BREAKS(launch_groups(32, 64, 16, 64), CL_INVALID_WORK_GROUP_SIZE, "work-group size");
    BREAKS(LAUNCH("two_tables", BUFFER(4)), CL_INVALID_KERNEL_ARGS, "real driver");
}

// ---- Memory, and the API's version ----

static cl_mem buffer;

static cl_int allocate(cl_mem_flags flags, size_t bytes) {
    cl_int code;
    buffer = cl.CreateBuffer(context, flags, bytes, NULL, &code);
    return code;
}

static cl_int write_word(cl_mem to) {
    return cl.EnqueueWriteBuffer(queue, to, CL_TRUE, 0, 4, "word", 0, NULL, NULL);
}

static cl_int carve(size_t origin) {
    cl_mem (*create)(cl_mem, cl_mem_flags, cl_buffer_create_type, const void *, cl_int *);
    rig_find("clCreateSubBuffer", &create);
    cl_int code;
    create(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, 4}, &code);
    return code;
}

Test(rules, buffers_must_fit_one_by_one_and_together_and_sub_buffers_be_aligned) {
    enum { MIB = 1 << 20 };
    open_profile("vc4cl");
    BREAKS(allocate(0, 64 * MIB + 1), CL_INVALID_BUFFER_SIZE, "allocation size");
    KEEPS(allocate(0, 40 * MIB));
    cl_mem first = buffer;
    BREAKS(allocate(0, 24 * MIB + 1), CL_MEM_OBJECT_ALLOCATION_FAILURE, "total memory");
    setenv("FAKECL_LAZY_MEMORY", "1", 1);
    KEEPS(allocate(0, 25 * MIB));
    BREAKS(write_word(buffer), CL_MEM_OBJECT_ALLOCATION_FAILURE, "total memory");
    KEEPS(cl.ReleaseMemObject(first));
    KEEPS(write_word(buffer));

    open_profile("fermi");
    KEEPS(allocate(0, 1024));
    KEEPS(carve(512));
    BREAKS(carve(256), CL_MISALIGNED_SUB_BUFFER_OFFSET, "alignment");
    cl_int word = 0;
    KEEPS(cl.EnqueueReadBuffer(queue, buffer, CL_TRUE, 1020, 4, &word, 0, NULL, NULL));
    cr_expect_eq(word, -1, "a new buffer is not full of NaN");
}

Test(rules, no_call_may_be_newer_than_the_device) {
    enum { HOST_NO_ACCESS = 1 << 9 };
    cl_int (*retain)(cl_device_id);
    cl_int (*fill)(cl_command_queue, cl_mem, const void *, size_t, size_t, size_t, cl_uint,
                   const cl_event *, cl_event *);
    cl_command_queue (*create_queue)(cl_context, cl_device_id, const void *, cl_int *);
    rig_find("clRetainDevice", &retain);
    rig_find("clEnqueueFillBuffer", &fill);
    rig_find("clCreateCommandQueueWithProperties", &create_queue);

    open_profile("fermi");
    BREAKS(allocate(HOST_NO_ACCESS, 4), CL_INVALID_VALUE, "API version");
    KEEPS(allocate(0, 4));
    BREAKS(retain(device), CL_INVALID_OPERATION, "API version");
    BREAKS(fill(queue, buffer, "x", 1, 0, 4, 0, NULL, NULL), CL_INVALID_OPERATION, "API version");

    open_profile("mali-t628");
    KEEPS(allocate(HOST_NO_ACCESS, 4));
    KEEPS(retain(device));
    KEEPS(fill(queue, buffer, "x", 1, 0, 4, 0, NULL, NULL));
    KEEPS(cl.Finish(queue));
    cl_int code;
    cr_expect_null(create_queue(context, device, NULL, &code));
    BREAKS(code, CL_INVALID_OPERATION, "API version");
}

// ---- Faults that Cleat steers clear of, so that no other test sees them strike ----

Test(rules, a_deep_queue_and_a_profiling_one_fail_when_told_to) {
    open_profile("mali-t628");
    setenv("FAKECL_QUEUE_LIMIT", "1", 1);
    setenv("FAKECL_PROFILING_HANGS", "1", 1);
    KEEPS(build(kernels, ""));
    cl_kernel kernel = cl.CreateKernel(program, "empty", NULL);
    const size_t one = 1;
    for (int launches = 1; launches <= 2; launches++) {
        KEEPS(cl.EnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
        cr_expect_eq(cl.Flush(queue), launches == 1 ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY);
    }
    KEEPS(cl.Finish(queue));
    KEEPS(cl.Flush(queue));
    queue = cl.CreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    BREAKS(cl.Finish(queue), CL_OUT_OF_RESOURCES, "profiling");
}

Test(rules, profiles_share_the_real_compilers_work) {
    setenv("FAKECL_CACHE_DIR", rig_path("store"), 1);
    open_profile("fermi");
    KEEPS(build(kernels, ""));
    open_profile("mali-t628");
    KEEPS(build(kernels, ""));
    cr_expect_eq(rig_count("real builds"), 1);
}

// ---- The table of profiles ----

#define DUMPS CLEAT_SOURCE_DIR "/../shared/devices.json"

static cJSON *devices_of(const char *profile, const char *file) {
    rig_pose_as(profile);
    setenv("FAKECL_PROFILE_FILE", file, 1);
    fakecl_machine_function *describe;
    rig_find("fakecl_machine", &describe);
    char *text = describe();
    cJSON *machine = cJSON_Parse(text);
    cJSON *devices = cJSON_DetachItemFromObject(machine->child, "devices");
    cJSON_Delete(machine);
    free(text);
    return devices;
}

// The table leaves out extensions that no kernel could use.
static void expect_same_extensions(const char *ours, const char *theirs) {
    static const char *const weighty[] = {"fp", "int64", "int32", "subgroups", "dot", "query"};
    char *rest, *list = ct_format(&rig_arena, "%s", ours);
    for (char *name = strtok_r(list, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
        cr_expect_not_null(strstr(theirs, name), "the driver lacks %s", name);
    list = ct_format(&rig_arena, "%s", theirs);
    for (char *name = strtok_r(list, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
        for (int i = 0; i < CT_COUNT(weighty); i++)
            cr_expect(!strstr(name, weighty[i]) || strstr(ours, name), "the table lacks %s", name);
}

static void expect_same_device(const char *profile, const cJSON *ours, const cJSON *theirs) {
    for (const cJSON *item = ours->child; item; item = item->next) {
        const cJSON *other = cJSON_GetObjectItem(theirs, item->string);
        cr_assert_not_null(other, "%s: %s", profile, item->string);
        if (strstr(item->string, "EXTENSIONS"))
            expect_same_extensions(item->valuestring, other->valuestring);
        else if (strstr(item->string, "VERSION"))
            cr_expect_eq(strstr(other->valuestring, item->valuestring), other->valuestring);
        else
            cr_expect(cJSON_Compare(item, other, true), "%s: %s differs", profile, item->string);
    }
}

Test(rules, the_table_of_profiles_agrees_with_the_dumps_of_real_drivers) {
    static const char *const profiles[] = {"fermi", "mali-t628", "vc4cl"};
    void *text;
    size_t size;
    if (ct_read_file(&rig_arena, DUMPS, 1 << 20, &text, &size) != CLEAT_OK)
        cr_skip_test("no dumps of real drivers: %s", cleat_last_error());
    for (int i = 0; i < CT_COUNT(profiles); i++) {
        cJSON *ours = devices_of(profiles[i], ""), *theirs = devices_of(profiles[i], DUMPS);
        cr_assert_eq(cJSON_GetArraySize(ours), cJSON_GetArraySize(theirs));
        for (int j = 0; j < cJSON_GetArraySize(ours); j++)
            expect_same_device(profiles[i], cJSON_GetArrayItem(ours, j),
                               cJSON_GetArrayItem(theirs, j));
        cJSON_Delete(ours);
        cJSON_Delete(theirs);
    }
}

Test(rules, a_limit_that_a_profile_lacks_is_the_specifications_least) {
    rig_write(
        "profiles", JSON([ {
            "id" : "bare",
            "devices" : [ {"CL_DEVICE_PROFILE" : "EMBEDDED_PROFILE", "CL_DEVICE_VERSION" : null} ]
        } ]));
    setenv("FAKECL_PROFILE_FILE", rig_path("profiles"), 1);
    open_profile("bare");
    const cleat_device_info *info = cleat_device_list_device(rig_list(), 0);
    cr_expect_str_eq(info->version, "OpenCL 1.1");
    cr_expect(info->max_work_group_size == 1 && info->local_memory == 1024);
    BREAKS(allocate(0, (1 << 20) + 1), CL_INVALID_BUFFER_SIZE, "allocation size");
}
