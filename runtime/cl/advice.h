// What to install, for the GPUs that the machine has and the drivers that it lacks.
#ifndef CT_CL_ADVICE_H
#define CT_CL_ADVICE_H

#include "base/arena.h"
#include "base/hardware.h"

#include <cleat/device.h>

// Given `system->state` and `system->device_count` devices, fills in `system->hardware`,
// `system->advice` and `system->last_driver`. They lack a final full stop. `nvidia_capability` is
// the lowest major compute capability that a driver has reported, or 0.
cleat_status ct_advise(ct_arena *arena, cleat_system_info *system,
                       const cleat_device_info *const *devices, unsigned nvidia_capability);

// The same for any machine.
cleat_status ct_advise_on(const ct_hardware *hardware, ct_arena *arena, cleat_system_info *system,
                          const cleat_device_info *const *devices, unsigned nvidia_capability);

#endif
