// Every platform and device on the machine.
#ifndef CT_CL_DEVICE_LIST_H
#define CT_CL_DEVICE_LIST_H

#include "cl/device.h"

struct cleat_device_list {
    ct_arena arena;
    ct_api api;
    cleat_system_info system;
    CT_LIST(cleat_platform_info) platforms;
    CT_LIST(ct_device) devices;
};

#endif
