#include "cl/device.h"

#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

enum {
    COMPUTE_CAPABILITY_MAJOR_NV = 0x4000, // From cl_nv_device_attribute_query.
    COMPUTE_CAPABILITY_MINOR_NV = 0x4001,
    PACKED_DOT_ACCELERATION = 0x1075, // From cl_khr_integer_dot_product.
    HALF_FP_CONFIG = 0x1033,          // From cl_khr_fp16.
    SUB_GROUP_SIZES_INTEL = 0x4108,   // From cl_intel_required_subgroup_size.
    LONGEST_TEXT = 1 << 20,
};

static const char *trim(char *text) {
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        text[--length] = '\0';
    return text + strspn(text, " ");
}

// Asks the device if there is one, else the platform.
static const char *query_text(ct_arena *arena, const ct_api *api, cl_platform_id platform,
                              cl_device_id device, cl_uint property) {
    size_t size = 0;
    cl_int code = device ? api->GetDeviceInfo(device, property, 0, NULL, &size)
                         : api->GetPlatformInfo(platform, property, 0, NULL, &size);
    if (code != CL_SUCCESS || size == 0 || size > LONGEST_TEXT)
        return "";
    char *text = ct_allocate(arena, size + 1, 1);
    if (!text)
        return NULL;
    code = device ? api->GetDeviceInfo(device, property, size, text, NULL)
                  : api->GetPlatformInfo(platform, property, size, text, NULL);
    return code == CL_SUCCESS ? trim(text) : "";
}

const char *ct_platform_text(ct_arena *arena, const ct_api *api, cl_platform_id platform,
                             cl_platform_info property) {
    return platform ? query_text(arena, api, platform, NULL, property) : "";
}

// An integer property of 4 or 8 bytes, or `unknown`.
static uint64_t query_number(const ct_api *api, cl_device_id id, cl_device_info property,
                             size_t size, uint64_t unknown) {
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    if (api->GetDeviceInfo(id, property, size, &value, NULL) != CL_SUCCESS)
        return unknown;
    return size == sizeof value.narrow ? value.narrow : value.wide;
}
#define QUERY(type, property) ((type)query_number(api, id, property, sizeof(type), 0))

static cleat_status query_texts(ct_arena *arena, const ct_api *api, ct_device *device) {
    cleat_device_info *info = &device->info;
    const char *profile = NULL;
    const struct {
        const char **text;
        cl_device_info property;
    } texts[] = {
        {&info->name, CL_DEVICE_NAME},
        {&info->vendor, CL_DEVICE_VENDOR},
        {&info->version, CL_DEVICE_VERSION},
        {&info->language_version, CL_DEVICE_OPENCL_C_VERSION},
        {&info->driver_version, CL_DRIVER_VERSION},
        {&info->extensions, CL_DEVICE_EXTENSIONS},
        {&profile, CL_DEVICE_PROFILE},
    };
    for (int i = 0; i < CT_COUNT(texts); i++) {
        *texts[i].text = query_text(arena, api, NULL, device->id, texts[i].property);
        if (!*texts[i].text)
            return CT_NO_MEMORY();
    }
    info->embedded_profile = ct_equal_ignoring_case(profile, "EMBEDDED_PROFILE");
    device->platform_version = ct_platform_text(arena, api, device->platform, CL_PLATFORM_VERSION);
    return device->platform_version ? CLEAT_OK : CT_NO_MEMORY();
}

static void query_numbers(const ct_api *api, cl_device_id id, cleat_device_info *info) {
    // The GPU bit goes first, because Adreno 3xx sets them all.
    cl_device_type type = QUERY(cl_device_type, CL_DEVICE_TYPE);
    info->type = type & CL_DEVICE_TYPE_GPU   ? CLEAT_DEVICE_GPU
                 : type & CL_DEVICE_TYPE_CPU ? CLEAT_DEVICE_CPU
                                             : CLEAT_DEVICE_OTHER;
    info->integrated = QUERY(cl_bool, CL_DEVICE_HOST_UNIFIED_MEMORY);
    info->vendor_id = QUERY(cl_uint, CL_DEVICE_VENDOR_ID);
    info->compute_units = QUERY(cl_uint, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->clock_mhz = QUERY(cl_uint, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    info->vector_width = QUERY(cl_uint, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    info->max_work_group_size = QUERY(size_t, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    info->global_memory = QUERY(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_buffer_size = QUERY(cl_ulong, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->local_memory = QUERY(cl_ulong, CL_DEVICE_LOCAL_MEM_SIZE);
}

static uint64_t known_or(uint64_t value, uint64_t least) {
    return value ? value : least;
}

static void derive_limits(const ct_api *api, cl_device_id id, ct_device *device) {
    const cleat_device_info *info = &device->info;
    bool embedded = info->embedded_profile;
    size_t item_sizes[16] = {0};
    uint64_t group = CT_MIN(known_or(info->max_work_group_size, 1), 1 << 16);
    if (api->GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof item_sizes, item_sizes,
                           NULL) == CL_SUCCESS &&
        item_sizes[0] > 0)
        group = CT_MIN(group, item_sizes[0]);
    device->max_group_size = (int)group;
    device->max_buffer_size = known_or(info->max_buffer_size, embedded ? 1 << 20 : 128 << 20);
    device->max_buffer_size = CT_MIN(device->max_buffer_size, SIZE_MAX / 2);
    device->local_memory = known_or(info->local_memory, embedded ? 1 << 10 : 32 << 10);
    uint64_t arguments = known_or(QUERY(size_t, CL_DEVICE_MAX_PARAMETER_SIZE), 256);
    device->max_argument_bytes = (int)CT_MIN(arguments, 1 << 16);
    device->pointer_bytes = QUERY(cl_uint, CL_DEVICE_ADDRESS_BITS) == 64 ? 8 : 4;
    device->has_stack = QUERY(cl_device_type, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    device->has_long = !embedded || strstr(info->extensions, "cles_khr_int64");
    cl_device_fp_config wanted = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    device->has_half_math = strstr(info->extensions, "cl_khr_fp16") &&
                            (QUERY(cl_device_fp_config, HALF_FP_CONFIG) & wanted) == wanted;
}

// NVIDIA has dp4a from compute capability 6.1 on.
static ct_byte_dot find_byte_dot(const ct_api *api, cl_device_id id, const cleat_device_info *info,
                                 cl_uint capability) {
    const char *extensions = info->extensions;
    if (strstr(extensions, "cl_arm_integer_dot_product_accumulate_int8"))
        return (ct_byte_dot){"arm_accumulate", true, ""};
    if (strstr(extensions, "cl_arm_integer_dot_product_int8"))
        return (ct_byte_dot){"arm", true, ""};
    if (capability > 6 || (capability == 6 && QUERY(cl_uint, COMPUTE_CAPABILITY_MINOR_NV) > 0))
        return (ct_byte_dot){"ptx", true, ""};
    // Intel's compiler declares the extension's functions only in the later language.
    if (!strstr(extensions, "cl_khr_integer_dot_product") || !strstr(info->version, "OpenCL 3."))
        return (ct_byte_dot){NULL, false, ""};
    cl_bool fast[6] = {0}; // The first two are for signed and for unsigned bytes.
    cl_int code = api->GetDeviceInfo(id, PACKED_DOT_ACCELERATION, sizeof fast, fast, NULL);
    return (ct_byte_dot){"khronos", code == CL_SUCCESS && fast[0] && fast[1], " -cl-std=CL3.0"};
}

static ct_sub_groups query_sub_groups(const ct_api *api, cl_device_id id, const char *extensions) {
    ct_sub_groups found = {.present = strstr(extensions, "cl_intel_subgroups") != NULL};
    size_t sizes[16] = {0};
    if (found.present && strstr(extensions, "cl_intel_required_subgroup_size") &&
        api->GetDeviceInfo(id, SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, NULL) == CL_SUCCESS)
        for (int i = 0; i < CT_COUNT(sizes); i++)
            found.sizes |= sizes[i] & (sizes[i] - 1) ? 0 : (unsigned)sizes[i];
    return found;
}

static const char *find_problem(const ct_api *api, cl_device_id id, const char *version) {
    if (!query_number(api, id, CL_DEVICE_AVAILABLE, sizeof(cl_bool), true))
        return "the driver says it is not available";
    if (!query_number(api, id, CL_DEVICE_COMPILER_AVAILABLE, sizeof(cl_bool), true))
        return "its driver has no kernel compiler";
    if (!query_number(api, id, CL_DEVICE_ENDIAN_LITTLE, sizeof(cl_bool), true))
        return "it is big-endian";
    if (strncmp(version, "OpenCL 1.0", strlen("OpenCL 1.0")) == 0)
        return "it has OpenCL 1.0, and Cleat needs 1.1";
    return NULL;
}

cleat_status ct_device_query(ct_arena *arena, const ct_api *api, cl_platform_id platform,
                             cl_device_id id, ct_device *device) {
    *device = (ct_device){.info = {.index = -1, .platform = -1}, .id = id, .platform = platform};
    if (!platform)
        api->GetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &device->platform, NULL);
    CT_TRY(query_texts(arena, api, device));
    query_numbers(api, id, &device->info);
    derive_limits(api, id, device);
    device->sub_groups = query_sub_groups(api, id, device->info.extensions);

    bool has_capability = strstr(device->info.extensions, "cl_nv_device_attribute_query");
    device->compute_capability = has_capability ? QUERY(cl_uint, COMPUTE_CAPABILITY_MAJOR_NV) : 0;
    device->family = ct_family_of(&device->info, device->compute_capability);
    device->byte_dot = find_byte_dot(api, id, &device->info, device->compute_capability);
    device->quirks = ct_quirks_of(&device->info, device->platform_version, device->family);
    device->info.quirks = device->quirks.summary;
    device->info.integrated |= ct_hides_shared_memory(&device->info, device->family);
    device->info.family = cleat_family_name(device->family);
    device->info.problem = find_problem(api, id, device->info.version);
    return CLEAT_OK;
}
