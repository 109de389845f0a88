// Choosing a device from the list.
#include "base/system.h"
#include "base/text.h"
#include "cl/device_list.h"

#include <stdlib.h>
#include <string.h>

static bool matches(const cleat_device_list *list, const cleat_device_info *device,
                    const char *selector) {
    // Longer numbers are parts of names, such as the 940 of a GeForce 940M.
    size_t digits = strspn(selector, "0123456789");
    if (digits > 0 && digits <= 2 && selector[digits] == '\0')
        return device->index == strtol(selector, NULL, 10);
    if (ct_equal_ignoring_case(selector, "gpu"))
        return device->type == CLEAT_DEVICE_GPU;
    if (ct_equal_ignoring_case(selector, "cpu"))
        return device->type == CLEAT_DEVICE_CPU;
    return ct_contains_ignoring_case(device->name, selector) ||
           ct_contains_ignoring_case(list->platforms.items[device->platform].name, selector);
}

static uint64_t merit(const cleat_device_info *device) {
    uint64_t kind = device->type == CLEAT_DEVICE_GPU   ? (device->integrated ? 3 : 4)
                    : device->type == CLEAT_DEVICE_CPU ? 2
                                                       : 1;
    return device->problem ? 0 : kind << 32 | device->compute_units;
}

static cleat_status report_no_match(const cleat_device_list *list, const char *selector,
                                    const char *origin) {
    char known[1024] = "";
    for (int i = 0; i < list->devices.count; i++)
        ct_append(known, sizeof known, "%s%d (%s)", i ? ", " : "", i,
                  list->devices.items[i].info.name);
    const char *advice = list->system.advice;
    return CT_FAIL(CLEAT_ERROR_NO_DEVICE, "no OpenCL device matches \"%s\"%s: choose from %s%s%s",
                   selector, origin, known, advice ? ". " : "", advice ? advice : "");
}

cleat_status cleat_device_list_select(const cleat_device_list *list, const char *selector,
                                      int *index) {
    CT_REQUIRE(list);
    CT_REQUIRE(index);
    if (list->system.state != CLEAT_OPENCL_READY)
        return CT_FAIL(CLEAT_ERROR_NO_DEVICE, "%s. %s", list->system.problem, list->system.advice);
    char setting[256];
    if (!selector || !*selector) {
        ct_environment("CLEAT_DEVICE", setting, sizeof setting);
        selector = setting;
    }

    const cleat_device_info *best = NULL;
    for (int i = 0; i < list->devices.count; i++) {
        const cleat_device_info *device = &list->devices.items[i].info;
        if (matches(list, device, selector) && (!best || merit(device) > merit(best)))
            best = device;
    }
    if (!best)
        return report_no_match(list, selector, selector == setting ? ", from CLEAT_DEVICE" : "");
    if (best->problem)
        return CT_FAIL(CLEAT_ERROR_NO_DEVICE, "device %d (%s) cannot be used: %s. Choose another",
                       best->index, best->name, best->problem);
    *index = best->index;
    return CLEAT_OK;
}
