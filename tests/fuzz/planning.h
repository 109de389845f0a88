// Taking a model as far as it goes without a driver.
#ifndef FUZZ_PLANNING_H
#define FUZZ_PLANNING_H

#include "cl/context.h"
#include "support.h"

#include <cleat/model.h>

// A context that describes a device and has no driver behind it. `variety` picks the family, the
// precision and the limits.
cleat_context fuzz_context(unsigned variety);

// Opens a model, reads all that it says of itself, builds its graph for its own shapes or for
// others, and plans its kernels and memory. `variety` picks those shapes and the context.
void fuzz_model(const cleat_model_desc *desc, unsigned variety);

// The size of the longest weights file that suits a cfg, or 0 if there is none.
uint64_t fuzz_weights_size(const void *cfg, size_t size);

#endif
