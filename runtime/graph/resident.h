// Constants that are on the device already. The plans of a context share them, so that a plan for
// other input sizes packs and uploads only what it reads in another order.
#ifndef CT_GRAPH_RESIDENT_H
#define CT_GRAPH_RESIDENT_H

#include "ops/schedule.h"

// A buffer of constants, which lasts as long as a plan uses one of them.
typedef struct ct_store ct_store;

// Sets a constant block's fingerprint, from its values and how they are packed.
void ct_take_fingerprint(ct_block *block);

// A store that holds the block's contents, with a new reference, and their offset there. Or NULL.
ct_store *ct_find_resident(cleat_context *context, const ct_block *block, int64_t *offset);
cl_mem ct_store_buffer(const ct_store *store);

// Offers to later plans the blocks that have been uploaded into pool number `pool`. If it succeeds,
// the store owns the buffer.
cleat_status ct_store_create(cleat_context *context, const ct_schedule *schedule, int pool,
                             cl_mem buffer, ct_store **store);
void ct_store_release(cleat_context *context, ct_store *store);

#endif
