// The integer operators with which converters compute one tensor's shape from another's. Every
// shape is known while a graph is built, so they are worked out there and leave no node.
#ifndef CT_FORMATS_TFLITE_SHAPE_ARITHMETIC_H
#define CT_FORMATS_TFLITE_SHAPE_ARITHMETIC_H

#include "base/arena.h"
#include "formats/tflite/operators.h"

// Whether the operator is SHAPE, or one of the others with small integer constants for operands.
bool ct_tflite_is_shape_arithmetic(const ct_tflite_network *network, const ct_tflite_operator *op);

// Turns `result` into a constant. Only SHAPE reads the step's values. Statuses are as for
// ct_tflite_lowering.
cleat_status ct_tflite_work_out(ct_arena *arena, int code, const ct_tflite_step *step,
                                ct_tflite_tensor *result);

#endif
