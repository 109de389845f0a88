// Structs that begin with `struct_size`, which callers may have compiled against another release.
#ifndef CT_BASE_DESCRIPTOR_H
#define CT_BASE_DESCRIPTOR_H

#include "base/error.h"

// Copies the caller's descriptor to `copy`. Fields that it lacks, or all of them if it is NULL,
// become zero. Fields that this release lacks must be zero.
cleat_status ct_read_descriptor(void *copy, size_t size, const void *given);
#define CT_READ_DESCRIPTOR(copy, given) ct_read_descriptor(copy, sizeof *(copy), given)

// Fills as much of the caller's struct as it has room for.
cleat_status ct_write_descriptor(void *given, const void *source, size_t size);

#endif
