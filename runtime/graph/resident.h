// Constants that are on the device already. The plans of a context share them, so that a plan for
// other input sizes packs and uploads only what it reads in another order.
#ifndef CT_GRAPH_RESIDENT_H
#define CT_GRAPH_RESIDENT_H

#include "ops/schedule.h"

// A buffer of constants, which lasts as long as a plan uses one of them.
typedef struct ct_store ct_store;

// Sets a constant block's fingerprint, from its values and how they are packed.
void ct_take_fingerprint(ct_block *block);

// Finds a store that holds some of the constants that are not yet resident, makes those resident in
// pool number `pool`, and adds a reference. NULL if there is none.
ct_store *ct_join_store(cleat_context *context, ct_block *const *constants, int count, int pool);
cl_mem ct_store_buffer(const ct_store *store);

// Offers to later plans the blocks that have been uploaded into pool number `pool`. If it succeeds,
// the store owns the buffer.
cleat_status ct_store_create(cleat_context *context, const ct_schedule *schedule, int pool,
                             cl_mem buffer, ct_store **store);
void ct_store_release(cleat_context *context, ct_store *store);

#endif
