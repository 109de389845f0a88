#include "cl/device_list.h"

#include "base/system.h"
#include "base/text.h"
#include "cl/advice.h"

static cleat_status list_devices(cleat_device_list *list, cl_platform_id id,
                                 cleat_platform_info *platform) {
    cl_device_id ids[CT_MOST_DEVICES] = {0};
    cl_uint count = 0;
    cl_int code = list->api.GetDeviceIDs(id, CL_DEVICE_TYPE_ALL, CT_MOST_DEVICES, ids, &count);
    if (code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND) {
        platform->problem = ct_format(&list->arena, "its driver answered %s (%d)",
                                      ct_opencl_error_name(code), (int)code);
        return platform->problem ? CLEAT_OK : CT_NO_MEMORY();
    }
    for (cl_uint i = 0; code == CL_SUCCESS && i < count && i < CT_MOST_DEVICES && ids[i]; i++) {
        ct_device *device = CT_APPEND(&list->arena, &list->devices);
        if (!device)
            return CT_NO_MEMORY();
        CT_TRY(ct_device_query(&list->arena, &list->api, id, ids[i], device));
        device->info.index = list->devices.count - 1;
        device->info.platform = list->platforms.count - 1;
        platform->device_count++;
    }
    if (platform->device_count == 0)
        platform->problem = "its driver found no device";
    return CLEAT_OK;
}

static cleat_status list_platforms(cleat_device_list *list) {
    cl_platform_id ids[CT_MOST_DEVICES] = {0};
    cl_uint count = 0;
    if (list->api.GetPlatformIDs(CT_MOST_DEVICES, ids, &count) != CL_SUCCESS)
        return CLEAT_OK;
    for (cl_uint i = 0; i < count && i < CT_MOST_DEVICES && ids[i]; i++) {
        cleat_platform_info *platform = CT_APPEND(&list->arena, &list->platforms);
        if (!platform)
            return CT_NO_MEMORY();
        platform->name = ct_platform_text(&list->arena, &list->api, ids[i], CL_PLATFORM_NAME);
        platform->vendor = ct_platform_text(&list->arena, &list->api, ids[i], CL_PLATFORM_VENDOR);
        platform->version = ct_platform_text(&list->arena, &list->api, ids[i], CL_PLATFORM_VERSION);
        if (!platform->name || !platform->vendor || !platform->version)
            return CT_NO_MEMORY();
        CT_TRY(list_devices(list, ids[i], platform));
    }
    return CLEAT_OK;
}

// Sets the error message to what is missing, unless the state is READY.
static cleat_opencl_state find_state(const cleat_device_list *list) {
    if (list->platforms.count == 0)
        return CT_FAIL(CLEAT_OPENCL_NO_DRIVER, "no OpenCL driver: %s loaded, but lists no platform",
                       list->api.library);
    char reasons[1024] = "";
    for (int i = 0; i < list->platforms.count; i++)
        if (list->platforms.items[i].problem)
            ct_append(reasons, sizeof reasons, "%splatform \"%s\": %s", *reasons ? "; " : "",
                      list->platforms.items[i].name, list->platforms.items[i].problem);
    for (int i = 0; i < list->devices.count; i++) {
        const cleat_device_info *device = &list->devices.items[i].info;
        if (!device->problem)
            return CLEAT_OPENCL_READY;
        ct_append(reasons, sizeof reasons, "%sdevice \"%s\": %s", *reasons ? "; " : "",
                  device->name, device->problem);
    }
    return CT_FAIL(CLEAT_OPENCL_NO_DEVICE, "no usable OpenCL device (%s)", reasons);
}

static cleat_status survey(cleat_device_list *list) {
    cleat_system_info *system = &list->system;
    cleat_status status = ct_api_open(&list->arena, &list->api);
    if (status == CLEAT_ERROR_NO_DEVICE) {
        *system = (cleat_system_info){.state = CLEAT_OPENCL_NO_LOADER, .library = ""};
    } else {
        CT_TRY(status);
        CT_TRY(list_platforms(list));
        *system = (cleat_system_info){.state = find_state(list),
                                      .library = list->api.library,
                                      .platform_count = list->platforms.count,
                                      .device_count = list->devices.count};
    }
    if (system->state != CLEAT_OPENCL_READY) {
        system->problem = ct_format(&list->arena, "%s", cleat_last_error());
        if (!system->problem)
            return CT_NO_MEMORY();
    }
    return CLEAT_OK;
}

static cleat_status add_advice(cleat_device_list *list) {
    const cleat_device_info **devices =
        CT_NEW(&list->arena, const cleat_device_info *, list->devices.count);
    if (!devices)
        return CT_NO_MEMORY();
    unsigned oldest = 0;
    for (int i = 0; i < list->devices.count; i++) {
        unsigned capability = list->devices.items[i].compute_capability;
        devices[i] = &list->devices.items[i].info;
        if (capability && (!oldest || capability < oldest))
            oldest = capability;
    }
    return ct_advise(&list->arena, &list->system, devices, oldest);
}

cleat_status cleat_device_list_create(cleat_device_list **list) {
    CT_REQUIRE(list);
    *list = ct_allocate_owner(sizeof **list);
    if (!*list)
        return CT_NO_MEMORY();
    // Drivers start up inside their first calls, and not all do so safely from two threads.
    ct_global_lock();
    cleat_status status = survey(*list);
    ct_global_unlock();
    if (status == CLEAT_OK)
        status = add_advice(*list);
    if (status != CLEAT_OK) {
        cleat_device_list_destroy(*list);
        *list = NULL;
    }
    return status;
}

void cleat_device_list_destroy(cleat_device_list *list) {
    if (list)
        ct_arena_free(&list->arena);
}

const cleat_system_info *cleat_device_list_system(const cleat_device_list *list) {
    return list ? &list->system : NULL;
}

const cleat_platform_info *cleat_device_list_platform(const cleat_device_list *list, int index) {
    return list && index >= 0 && index < list->platforms.count ? &list->platforms.items[index]
                                                               : NULL;
}

const cleat_device_info *cleat_device_list_device(const cleat_device_list *list, int index) {
    return list && index >= 0 && index < list->devices.count ? &list->devices.items[index].info
                                                             : NULL;
}
