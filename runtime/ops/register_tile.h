// What the variants on kernels/register_tile.cl share.
#ifndef CT_OPS_REGISTER_TILE_H
#define CT_OPS_REGISTER_TILE_H

#include "ops/product.h"

// Instructions issued, spread over as many work-items as can run at once.
double ct_register_tile_cost(const ct_target *target, const ct_product *product,
                             const ct_tile *tile);

// Packs the weights and adds the step, all but the options of its header of steps.
ct_step *ct_add_register_tile(ct_schedule *schedule, const ct_product *product,
                              const ct_packing *packing, const ct_tile *tile);

#endif
