#include "base/hardware.h"

#include "base/system.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdlib.h>
#include <string.h>

typedef BOOL WINAPI enumerate_function(LPCSTR, DWORD, PDISPLAY_DEVICEA, DWORD);

// `id` reads like "PCI\VEN_8086&DEV_5916&SUBSYS_...", even while the adapter has only the basic
// display driver.
static unsigned long field(const char *id, const char *name) {
    const char *found = strstr(id, name);
    return found ? strtoul(found + strlen(name), NULL, 16) : 0;
}

ct_hardware ct_find_hardware(const char *root) {
    (void)root;
    ct_hardware hardware = {.os = CT_OS_WINDOWS};
    // Opened at run time, since some editions of Windows Server have no user32.dll.
    char reason[128];
    void *user32 = ct_library_open("user32.dll", reason, sizeof reason);
    void *address = user32 ? ct_library_symbol(user32, "EnumDisplayDevicesA") : NULL;
    if (!address)
        return hardware;
    enumerate_function *enumerate;
    memcpy(&enumerate, &address, sizeof enumerate);

    DISPLAY_DEVICEA adapter = {.cb = sizeof adapter};
    for (DWORD i = 0; enumerate(NULL, i, &adapter, 0); i++) {
        const char *id = adapter.DeviceID;
        ct_note_pci_display(&hardware, field(id, "VEN_"), field(id, "DEV_"));
        hardware.has_gpu[CT_GPU_ADRENO] |= strstr(id, "QCOM") != NULL;
    }
    return hardware;
}
