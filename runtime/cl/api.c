#include "cl/api.h"

#include "base/numbers.h"
#include "base/plugin.h"
#include "base/system.h"
#include "base/text.h"

#include <cleat/device.h>
#include <string.h>

enum { REASON_SIZE = 512 };

static bool find_calls(void *library, const char *name, ct_api *api, char *reason) {
    static const struct {
        const char *name;
        size_t offset;
    } calls[] = {
#define DESCRIBE_CALL(result, name, parameters) {"cl" #name, offsetof(ct_api, name)},
        CT_OPENCL_CALLS(DESCRIBE_CALL)
#undef DESCRIBE_CALL
    };
    for (int i = 0; i < CT_COUNT(calls); i++) {
        void *address = ct_library_symbol(library, calls[i].name);
        if (!address) {
            snprintf(reason, REASON_SIZE, "%s has no %s, so it is not OpenCL 1.1 or later", name,
                     calls[i].name);
            return false;
        }
        memcpy((char *)api + calls[i].offset, &address, sizeof address);
    }
    api->library = name;
    return true;
}

static bool open_library(const char *name, ct_api *api, char *reason) {
    void *library = ct_library_open(name, reason, REASON_SIZE);
    return library &&
           find_calls(library, name ? name : "the program's own OpenCL library", api, reason);
}

static bool has_platform(const ct_api *api) {
    cl_uint count = 0;
    return api->GetPlatformIDs(0, NULL, &count) == CL_SUCCESS && count > 0;
}

static cleat_status report_no_library(const char *const *folders, const char *reason) {
    char tried[2 * REASON_SIZE] = "";
    for (int i = 0; ct_opencl_library_names[i]; i++)
        ct_append(tried, sizeof tried, "%s%s", i ? ", " : "", ct_opencl_library_names[i]);
    for (int i = 1; folders[i]; i++)
        ct_append(tried, sizeof tried, "%s%s", i > 1 ? ", " : ", also in ", folders[i]);
    return CT_FAIL(CLEAT_ERROR_NO_DEVICE, "no OpenCL library: tried %s (%s)", tried, reason);
}

cleat_status ct_api_search(ct_arena *arena, const char *const *folders, ct_api *api) {
    char best_reason[REASON_SIZE] = "", reason[REASON_SIZE];
    api->library = NULL;
    for (const char *const *folder = folders; *folder; folder++) {
        for (const char *const *name = ct_opencl_library_names; *name; name++) {
            const char *path = ct_format(arena, "%s%s", *folder, *name);
            if (!path)
                return CT_NO_MEMORY();
            ct_api found;
            void *library = ct_library_open(path, reason, sizeof reason);
            if (!library || !find_calls(library, path, &found, reason)) {
                if (library || !*best_reason)
                    memcpy(best_reason, reason, sizeof reason);
                continue;
            }
            // A board may have a loader that knows nothing of the vendor's library beside it.
            bool useful = has_platform(&found);
            if (useful || !api->library)
                *api = found;
            if (useful)
                return CLEAT_OK;
        }
    }
    return api->library ? CLEAT_OK : report_no_library(folders, best_reason);
}

static cleat_status open_usual_library(ct_arena *arena, ct_api *api) {
    char reason[REASON_SIZE];
    // A library that the program links or preloads, as Oclgrind is, must serve Cleat too.
    if (open_library(NULL, api, reason) && has_platform(api))
        return CLEAT_OK;
    ct_shield_drivers(false);
    return ct_api_search(arena, ct_opencl_library_folders, api);
}

cleat_status ct_api_open(ct_arena *arena, ct_api *api) {
    char path[CT_PATH_SIZE], reason[REASON_SIZE];
    if (!ct_environment("CLEAT_OPENCL_LIBRARY", path, sizeof path))
        return open_usual_library(arena, api);
    const char *name = ct_format(arena, "%s", path);
    if (!name)
        return CT_NO_MEMORY();
    ct_shield_drivers(false);
    if (!open_library(name, api, reason))
        return CT_FAIL(CLEAT_ERROR_NO_DEVICE,
                       "no OpenCL library: CLEAT_OPENCL_LIBRARY names one that cannot be used "
                       "(%s); correct the variable or unset it",
                       reason);
    return CLEAT_OK;
}

void cleat_shield_drivers(void) {
    ct_shield_drivers(true);
}

const char *ct_opencl_error_name(cl_int code) {
    static const char *const names[] = {
#define NAME(error) [-(error)] = #error
        NAME(CL_DEVICE_NOT_FOUND),
        NAME(CL_DEVICE_NOT_AVAILABLE),
        NAME(CL_COMPILER_NOT_AVAILABLE),
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        NAME(CL_OUT_OF_RESOURCES),
        NAME(CL_OUT_OF_HOST_MEMORY),
        NAME(CL_BUILD_PROGRAM_FAILURE),
        NAME(CL_MAP_FAILURE),
        NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET),
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAME(CL_INVALID_VALUE),
        NAME(CL_INVALID_PLATFORM),
        NAME(CL_INVALID_DEVICE),
        NAME(CL_INVALID_CONTEXT),
        NAME(CL_INVALID_COMMAND_QUEUE),
        NAME(CL_INVALID_MEM_OBJECT),
        NAME(CL_INVALID_BINARY),
        NAME(CL_INVALID_BUILD_OPTIONS),
        NAME(CL_INVALID_PROGRAM),
        NAME(CL_INVALID_PROGRAM_EXECUTABLE),
        NAME(CL_INVALID_KERNEL_NAME),
        NAME(CL_INVALID_KERNEL),
        NAME(CL_INVALID_ARG_INDEX),
        NAME(CL_INVALID_ARG_VALUE),
        NAME(CL_INVALID_ARG_SIZE),
        NAME(CL_INVALID_KERNEL_ARGS),
        NAME(CL_INVALID_WORK_GROUP_SIZE),
        NAME(CL_INVALID_WORK_ITEM_SIZE),
        NAME(CL_INVALID_GLOBAL_OFFSET),
        NAME(CL_INVALID_EVENT),
        NAME(CL_INVALID_OPERATION),
        NAME(CL_INVALID_BUFFER_SIZE),
        NAME(CL_INVALID_GLOBAL_WORK_SIZE),
#undef NAME
    };
    bool known = code < 0 && code > -CT_COUNT(names) && names[-code];
    return known ? names[-code] : "OpenCL error";
}

cleat_status ct_check(cl_int code, const char *action) {
    cleat_status status = CLEAT_ERROR_DRIVER;
    const char *remedy = "Run `cleat doctor` to test the driver";
    switch (code) {
    case CL_SUCCESS:
        return CLEAT_OK;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        status = CLEAT_ERROR_DEVICE_MEMORY;
        remedy = "The device is out of memory: close other programs that use it, or use a smaller "
                 "batch or model";
        break;
    case CL_OUT_OF_HOST_MEMORY:
        status = CLEAT_ERROR_HOST_MEMORY;
        remedy = "The driver is out of host memory: close other programs";
        break;
    case CL_OUT_OF_RESOURCES:
    case CL_INVALID_COMMAND_QUEUE:
        remedy = "The device ran out of resources or was reset, as a display watchdog does: open "
                 "it again, and use a smaller batch if this recurs";
        break;
    default:
        break;
    }
    return CT_FAIL(status, "cannot %s: the driver answered %s (%d). %s", action,
                   ct_opencl_error_name(code), (int)code, remedy);
}
