// FAKECL_PROFILE: a real machine, with the specification's least in place of what is not known.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

static cJSON *profile_in_file(const char *path, const char *id) {
    FILE *file = fopen(path, "r");
    if (!file)
        give_up("cannot read FAKECL_PROFILE_FILE", path);
    char *content = read_to_end(file, NULL);
    fclose(file);
    cJSON *profiles = cJSON_Parse(content), *profile, *found = NULL;
    cJSON_ArrayForEach(profile, profiles) {
        if (!found && strcmp(text_member(profile, "id"), id) == 0)
            found = cJSON_Duplicate(profile, true);
    }
    cJSON_Delete(profiles);
    free(content);
    return found;
}

// Takes `value`, and returns what the property now is.
static cJSON *fill_in(cJSON *device, const char *key, cJSON *value) {
    cJSON *known = member(device, key);
    if (known && !cJSON_IsNull(known)) {
        cJSON_Delete(value);
        return known;
    }
    cJSON_DeleteItemFromObjectCaseSensitive(device, key);
    cJSON_AddItemToObject(device, key, value);
    return value;
}

static void fill_in_least(cJSON *device) {
    static const struct {
        const char *key;
        double full, embedded;
    } least[] = {
        {"CL_DEVICE_MAX_COMPUTE_UNITS", 1, 1},
        {"CL_DEVICE_MAX_WORK_GROUP_SIZE", 1, 1},
        {"CL_DEVICE_LOCAL_MEM_SIZE", 32 << 10, 1 << 10},
        {"CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", 64 << 10, 1 << 10},
        {"CL_DEVICE_MAX_CONSTANT_ARGS", 8, 4},
        {"CL_DEVICE_MAX_MEM_ALLOC_SIZE", 128 << 20, 1 << 20},
        {"CL_DEVICE_MAX_PARAMETER_SIZE", 1024, 256},
        {"CL_DEVICE_MEM_BASE_ADDR_ALIGN", 1024, 512},
        {"CL_DEVICE_ADDRESS_BITS", 32, 32},
    };
    fill_in(device, "CL_DEVICE_TYPE", cJSON_CreateString("CL_DEVICE_TYPE_GPU"));
    fill_in(device, "CL_DEVICE_PROFILE", cJSON_CreateString("FULL_PROFILE"));
    fill_in(device, "CL_DEVICE_VERSION", cJSON_CreateString("OpenCL 1.1"));
    fill_in(device, "CL_DEVICE_OPENCL_C_VERSION", cJSON_CreateString("OpenCL C 1.1"));
    fill_in(device, "CL_DEVICE_EXTENSIONS", cJSON_CreateString(""));
    fill_in(device, "CL_DEVICE_MAX_WORK_ITEM_SIZES", cJSON_CreateIntArray((int[]){1, 1, 1}, 3));
    bool embedded = is_embedded((cl_device_id)device);
    for (size_t i = 0; i < COUNT(least); i++)
        fill_in(device, least[i].key,
                cJSON_CreateNumber(embedded ? least[i].embedded : least[i].full));
    // The specification only says that one buffer may take a quarter of it.
    double buffer = member(device, "CL_DEVICE_MAX_MEM_ALLOC_SIZE")->valuedouble;
    fill_in(device, "CL_DEVICE_GLOBAL_MEM_SIZE", cJSON_CreateNumber(4 * buffer));
}

// Sub-groups cannot be imitated, so a device has them only if the real one does.
static void withdraw_sub_groups(cJSON *device) {
    static const char name[] = "cl_intel_subgroups";
    char offered[1 << 14] = "";
    real.api.clGetDeviceInfo(real.device, CL_DEVICE_EXTENSIONS, sizeof offered, offered, NULL);
    if (has_word(offered, name))
        return;
    char *claimed = member(device, "CL_DEVICE_EXTENSIONS")->valuestring;
    for (char *at; (at = strstr(claimed, name));)
        memset(at, ' ', strcspn(at, " "));
}

cJSON *machine_of_profile(const char *id) {
    const char *path = setting("FAKECL_PROFILE_FILE");
    cJSON *platform = path ? profile_in_file(path, id) : profile_in_table(id), *device;
    if (!platform)
        give_up("no such profile", id);
    cJSON_ArrayForEach(device, member(platform, "devices")) {
        fill_in_least(device);
        withdraw_sub_groups(device);
        cJSON_AddTrueToObject(device, "strict");
    }
    cJSON *machine = cJSON_CreateArray();
    cJSON_AddItemToArray(machine, platform);
    return machine;
}
