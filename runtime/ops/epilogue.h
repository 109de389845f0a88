// The host's side of kernels/epilogue.h: what follows the sums of a GEMM or a convolution.
#ifndef CT_OPS_EPILOGUE_H
#define CT_OPS_EPILOGUE_H

#include "ops/operator.h"

// A factor as a product's kernel reads it: shifted by its zero point, with its scale left to the
// epilogue.
ct_view ct_unscaled(const ct_view *factor);

// Whether a product whose bias, if any, is constant has the epilogue of kernels/requantise.h. Only
// the views' shapes and types matter, and which are left out. `bias_data` may be NULL.
bool ct_can_requantise(const ct_problem *problem, const void *bias_data);

// Passes EPILOGUE_PARAMETERS and defines their options. `whole` says that the kernel's own vectors
// of columns are whole and aligned; the epilogue's operands are checked here.
void ct_pass_epilogue(ct_schedule *schedule, ct_step *step, const ct_problem *problem, int vector,
                      bool whole);
// For a kernel whose vectors start at overlapping_start.
void ct_pass_overlapping_epilogue(ct_schedule *schedule, ct_step *step, const ct_problem *problem,
                                  int vector);

#endif
