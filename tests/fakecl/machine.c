// The platforms and devices of the machine. A handle is the address of its JSON object.
#include "internal.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef enum value_type { TEXT, UINT, ULONG, SIZE, SIZES } value_type;

typedef struct property {
    const char *key;
    cl_uint query;
    value_type type;
} property;

#define PROPERTY(query, type)                                                                      \
    { #query, query, type }
static const property properties[] = {
    PROPERTY(CL_PLATFORM_NAME, TEXT),
    PROPERTY(CL_PLATFORM_VENDOR, TEXT),
    PROPERTY(CL_PLATFORM_VERSION, TEXT),
    PROPERTY(CL_PLATFORM_PROFILE, TEXT),
    PROPERTY(CL_DEVICE_NAME, TEXT),
    PROPERTY(CL_DEVICE_VENDOR, TEXT),
    PROPERTY(CL_DEVICE_VENDOR_ID, UINT),
    PROPERTY(CL_DEVICE_TYPE, ULONG),
    PROPERTY(CL_DEVICE_VERSION, TEXT),
    PROPERTY(CL_DEVICE_OPENCL_C_VERSION, TEXT),
    PROPERTY(CL_DRIVER_VERSION, TEXT),
    PROPERTY(CL_DEVICE_PROFILE, TEXT),
    PROPERTY(CL_DEVICE_EXTENSIONS, TEXT),
    PROPERTY(CL_DEVICE_HALF_FP_CONFIG, ULONG),
    PROPERTY(CL_DEVICE_AVAILABLE, UINT),
    PROPERTY(CL_DEVICE_COMPILER_AVAILABLE, UINT),
    PROPERTY(CL_DEVICE_MAX_COMPUTE_UNITS, UINT),
    PROPERTY(CL_DEVICE_MAX_CLOCK_FREQUENCY, UINT),
    PROPERTY(CL_DEVICE_MAX_WORK_GROUP_SIZE, SIZE),
    PROPERTY(CL_DEVICE_MAX_WORK_ITEM_SIZES, SIZES),
    PROPERTY(CL_DEVICE_LOCAL_MEM_TYPE, UINT),
    PROPERTY(CL_DEVICE_LOCAL_MEM_SIZE, ULONG),
    PROPERTY(CL_DEVICE_GLOBAL_MEM_SIZE, ULONG),
    PROPERTY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, ULONG),
    PROPERTY(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, ULONG),
    PROPERTY(CL_DEVICE_MAX_CONSTANT_ARGS, UINT),
    PROPERTY(CL_DEVICE_MAX_PARAMETER_SIZE, SIZE),
    PROPERTY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, UINT),
    PROPERTY(CL_DEVICE_ADDRESS_BITS, UINT),
    PROPERTY(CL_DEVICE_HOST_UNIFIED_MEMORY, UINT),
    PROPERTY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, UINT),
    PROPERTY(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, UINT),
    // Few dumps show the native width, and the real device's would be a poor stand-in.
    {"CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT", CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, UINT},
    PROPERTY(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, UINT),
    PROPERTY(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, UINT),
    PROPERTY(CL_DEVICE_SUB_GROUP_SIZES_INTEL, SIZES),
};

#define CONSTANT(name)                                                                             \
    { #name, name }
static const struct {
    const char *name;
    cl_ulong value;
} constants[] = {
    CONSTANT(CL_DEVICE_TYPE_GPU),
    CONSTANT(CL_DEVICE_TYPE_CPU),
    CONSTANT(CL_DEVICE_TYPE_ACCELERATOR),
    CONSTANT(CL_LOCAL),
    CONSTANT(CL_GLOBAL),
};

// ---- The description ----

// Every description read so far, under its own text. Handles outlive a change of the variable.
static cJSON *machines;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

cJSON *member(const void *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *text_member(const void *object, const char *key) {
    const char *value = cJSON_GetStringValue(member(object, key));
    return value ? value : "";
}

static cJSON *current_machine(void) {
    const char *profile = setting("FAKECL_PROFILE"), *file = setting("FAKECL_PROFILE_FILE");
    const char *description = setting("FAKECL_MACHINE");
    char *key = profile ? format_text("%s in %s", profile, file ? file : "the table")
                        : format_text("%s", description ? description : "[{\"devices\": [{}]}]");
    pthread_mutex_lock(&mutex);
    if (!machines)
        machines = cJSON_CreateObject();
    if (!member(machines, key))
        cJSON_AddItemToObject(machines, key,
                              profile ? machine_of_profile(profile) : cJSON_Parse(key));
    cJSON *machine = member(machines, key);
    pthread_mutex_unlock(&mutex);
    if (!cJSON_IsArray(machine))
        give_up("FAKECL_MACHINE is not a JSON array", key);
    free(key);
    return machine;
}

char *describe_machine(void) {
    begin_call(__func__);
    return cJSON_Print(current_machine());
}

static cl_platform_id platform_of(cl_device_id device) {
    cJSON *platform, *candidate, *machine = current_machine();
    cJSON_ArrayForEach(platform, machine) {
        cJSON_ArrayForEach(candidate, member(platform, "devices")) {
            if ((cl_device_id)candidate == device)
                return (cl_platform_id)platform;
        }
    }
    return NULL;
}

// ---- Queries ----

static cl_ulong number_in(const cJSON *item) {
    if (!cJSON_IsString(item))
        return cJSON_IsNumber(item) ? (cl_ulong)item->valuedouble : (cl_ulong)cJSON_IsTrue(item);
    for (size_t i = 0; i < COUNT(constants); i++)
        if (strcmp(item->valuestring, constants[i].name) == 0)
            return constants[i].value;
    give_up("unknown constant", item->valuestring);
}

static cl_int answer_with(const cJSON *item, value_type type, size_t size, void *value,
                          size_t *size_ret) {
    if (cJSON_IsNull(item))
        return CL_INVALID_VALUE;
    if (type == TEXT)
        return answer(item->valuestring, strlen(item->valuestring) + 1, size, value, size_ret);
    if (type == SIZES) {
        size_t sizes[3];
        for (int i = 0; i < 3; i++)
            sizes[i] = (size_t)number_in(cJSON_GetArrayItem(item, i));
        return answer(sizes, sizeof sizes, size, value, size_ret);
    }
    cl_ulong number = number_in(item);
    if (type == UINT)
        return answer(&(cl_uint){(cl_uint)number}, sizeof(cl_uint), size, value, size_ret);
    if (type == SIZE)
        return answer(&(size_t){(size_t)number}, sizeof(size_t), size, value, size_ret);
    return answer(&number, sizeof number, size, value, size_ret);
}

// NULL if the description leaves the answer to the real library.
static const property *described(const void *object, cl_uint query) {
    for (size_t i = 0; i < COUNT(properties); i++)
        if (properties[i].query == query && member(object, properties[i].key))
            return &properties[i];
    return NULL;
}

static cl_int device_info(cl_device_id device, cl_device_info query, size_t size, void *value,
                          size_t *size_ret) {
    if (query == CL_DEVICE_PLATFORM)
        return answer(&(cl_platform_id){platform_of(device)}, sizeof(void *), size, value,
                      size_ret);
    const property *row = described(device, query);
    return row ? answer_with(member(device, row->key), row->type, size, value, size_ret)
               : real.api.clGetDeviceInfo(real.device, query, size, value, size_ret);
}

cl_ulong device_number(cl_device_id device, cl_device_info query) {
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value;
    size_t size;
    if (device_info(device, query, sizeof value, &value, &size) != CL_SUCCESS)
        return CL_ULONG_MAX;
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

int device_version(cl_device_id device, cl_device_info query) {
    char version[1024] = "";
    device_info(device, query, sizeof version, version, NULL);
    return version_in(version);
}

bool is_strict(cl_device_id device) {
    return cJSON_IsTrue(member(device, "strict"));
}

bool is_embedded(cl_device_id device) {
    return strcmp(text_member(device, "CL_DEVICE_PROFILE"), "EMBEDDED_PROFILE") == 0;
}

size_t device_item_limit(cl_device_id device, cl_uint dimension) {
    size_t limits[3] = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
    device_info(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof limits, limits, NULL);
    return limits[dimension];
}

const char *claimed_extensions(cl_device_id device) {
    return text_member(device, "CL_DEVICE_EXTENSIONS");
}

bool claims_extension(cl_device_id device, const char *name) {
    return has_word(claimed_extensions(device), name);
}

// ---- Entry points ----

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
    BEGIN();
    cl_uint count = 0;
    cJSON *platform, *machine = current_machine();
    cJSON_ArrayForEach(platform, machine) {
        if (platforms && count < num_entries)
            platforms[count] = (cl_platform_id)platform;
        count++;
    }
    if (num_platforms && count > 0)
        *num_platforms = count;
    return count > 0 ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
                         size_t *size_ret) {
    BEGIN();
    const cJSON *object = member(platform, "platform");
    const property *row = described(object, name);
    return row ? answer_with(member(object, row->key), row->type, size, value, size_ret)
               : real.api.clGetPlatformInfo(real.platform, name, size, value, size_ret);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices) {
    BEGIN();
    cl_uint count = 0;
    cJSON *device;
    cJSON_ArrayForEach(device, member(platform, "devices")) {
        cl_device_type type = CL_DEVICE_TYPE_ALL;
        device_info((cl_device_id)device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
        if (!(type & device_type))
            continue;
        if (devices && count < num_entries)
            devices[count] = (cl_device_id)device;
        count++;
    }
    const cJSON *error = member(platform, "error");
    if (count == 0)
        return error ? error->valueint : CL_DEVICE_NOT_FOUND;
    if (num_devices)
        *num_devices = count;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *size_ret) {
    BEGIN();
    return device_info(device, name, size, value, size_ret);
}
