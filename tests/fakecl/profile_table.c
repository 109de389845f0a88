// The limits that the drivers of the main machines report.
#include "internal.h"

#include <string.h>

#define KIB 1024.0
#define MIB (1024 * KIB)
#define USUAL_EXTENSIONS                                                                           \
    "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "                              \
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "                        \
    "cl_khr_local_int32_extended_atomics "

typedef struct profile {
    const char *id, *platform;
    const char *name, *vendor, *version, *language;
    const char *extensions; // Those that matter to a kernel or to Cleat.
    bool embedded, unified;
    int compute_units[2]; // Of each device.
    int group, items[3];
    int vector, address_bits, alignment_bits, argument_bytes;
    int capability[2];
    double local, constant, buffer, global; // 0 if it is not known.
} profile;

// clang-format off
static const profile profiles[] = {
    {"fermi", "OpenCL 1.2", "GeForce GTX 560M", "NVIDIA Corporation", "OpenCL 1.1", "OpenCL C 1.1",
     USUAL_EXTENSIONS "cl_khr_fp64 cl_nv_device_attribute_query",
     .compute_units = {4}, .group = 1024, .items = {1024, 1024, 64}, .capability = {2, 1},
     .vector = 1, .address_bits = 64, .alignment_bits = 4096, .argument_bytes = 4352,
     .local = 48 * KIB, .constant = 64 * KIB, .buffer = 787709952, .global = 3150839808},
    {"mali-t628", "OpenCL 1.2", "Mali-T628", "ARM", "OpenCL 1.2", "OpenCL C 1.2",
     USUAL_EXTENSIONS "cl_khr_fp16 cl_khr_fp64 cl_khr_int64_base_atomics "
                      "cl_khr_int64_extended_atomics",
     .unified = true, .compute_units = {4, 2}, .group = 256, .items = {256, 256, 256},
     .vector = 4, .address_bits = 64, .alignment_bits = 1024, .argument_bytes = 1024,
     .local = 32 * KIB, .constant = 64 * KIB, .buffer = 522586112},
    {"vc4cl", "OpenCL 1.2", "VideoCore IV GPU", "Broadcom", "OpenCL 1.2", "OpenCL C 1.2",
     USUAL_EXTENSIONS "cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8 "
                      "cl_arm_integer_dot_product_accumulate_int16 "
                      "cl_arm_integer_dot_product_accumulate_saturate_int8",
     .embedded = true, .unified = true, .compute_units = {1}, .group = 12, .items = {12, 12, 12},
     .vector = 16, .address_bits = 32, .alignment_bits = 512, .argument_bytes = 256,
     .local = 64 * MIB, .constant = 64 * MIB, .buffer = 64 * MIB, .global = 64 * MIB},
};
// clang-format on

static cJSON *describe_device(const profile *row, int compute_units) {
    const char *const texts[][2] = {
        {"CL_DEVICE_NAME", row->name},
        {"CL_DEVICE_VENDOR", row->vendor},
        {"CL_DEVICE_VERSION", row->version},
        {"CL_DEVICE_OPENCL_C_VERSION", row->language},
        {"CL_DEVICE_EXTENSIONS", row->extensions},
        {"CL_DEVICE_PROFILE", row->embedded ? "EMBEDDED_PROFILE" : "FULL_PROFILE"},
    };
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"CL_DEVICE_MAX_COMPUTE_UNITS", compute_units},
        {"CL_DEVICE_MAX_WORK_GROUP_SIZE", row->group},
        {"CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT", row->vector},
        {"CL_DEVICE_ADDRESS_BITS", row->address_bits},
        {"CL_DEVICE_MEM_BASE_ADDR_ALIGN", row->alignment_bits},
        {"CL_DEVICE_MAX_PARAMETER_SIZE", row->argument_bytes},
        {"CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV", row->capability[0]},
        {"CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV", row->capability[1]},
        {"CL_DEVICE_LOCAL_MEM_SIZE", row->local},
        {"CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", row->constant},
        {"CL_DEVICE_MAX_MEM_ALLOC_SIZE", row->buffer},
        {"CL_DEVICE_GLOBAL_MEM_SIZE", row->global},
    };
    cJSON *device = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT(texts); i++)
        cJSON_AddStringToObject(device, texts[i][0], texts[i][1]);
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (numbers[i].value > 0)
            cJSON_AddNumberToObject(device, numbers[i].key, numbers[i].value);
    cJSON_AddBoolToObject(device, "CL_DEVICE_HOST_UNIFIED_MEMORY", row->unified);
    cJSON_AddItemToObject(device, "CL_DEVICE_MAX_WORK_ITEM_SIZES",
                          cJSON_CreateIntArray(row->items, 3));
    return device;
}

cJSON *profile_in_table(const char *id) {
    const profile *row = profiles;
    while (strcmp(row->id, id) != 0)
        if (++row == profiles + COUNT(profiles))
            return NULL;
    cJSON *platform = cJSON_CreateObject();
    cJSON_AddStringToObject(cJSON_AddObjectToObject(platform, "platform"), "CL_PLATFORM_VERSION",
                            row->platform);
    cJSON *devices = cJSON_AddArrayToObject(platform, "devices");
    for (size_t i = 0; i < COUNT(row->compute_units) && row->compute_units[i]; i++)
        cJSON_AddItemToArray(devices, describe_device(row, row->compute_units[i]));
    return platform;
}
