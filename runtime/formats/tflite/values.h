// Small steps on the graph's values, from which lowering functions compose their operators. Those
// that take one value by its address replace it. Statuses are as for ct_tflite_lowering.
#ifndef CT_FORMATS_TFLITE_VALUES_H
#define CT_FORMATS_TFLITE_VALUES_H

#include "formats/tflite/operators.h"

// What stands for a tensor in the graph, without the data. `shape` is NULL for the declared one.
cleat_status ct_tflite_describe_value(const ct_tflite_tensor *tensor, const cleat_shape *shape,
                                      cleat_tensor_desc *desc);

// Gives `value` itself if it has that shape already. A constant stays a constant, and keeps the
// scales of its channels if their axis survives.
cleat_status ct_tflite_reshaped(const ct_tflite_step *step, cleat_value value, cleat_shape shape,
                                cleat_value *result);
// Converts a value to the tensor's type and quantisation, unless it has them.
cleat_status ct_tflite_conform(cleat_graph *graph, const ct_tflite_tensor *tensor,
                               cleat_value *value);
// The same, for a type without quantisation.
cleat_status ct_tflite_convert(const ct_tflite_step *step, cleat_dtype dtype, cleat_value *value);
// Keeps a value's elements, and changes what they stand for. A constant stays a constant.
cleat_status ct_tflite_reinterpret(const ct_tflite_step *step, cleat_quantisation quantisation,
                                   cleat_value *value);

cleat_status ct_tflite_apply(const ct_tflite_step *step, cleat_unary_op op, cleat_value *value);
cleat_status ct_tflite_combine(const ct_tflite_step *step, cleat_binary_op op, cleat_value a,
                               cleat_value b, cleat_value *result);
// The number is the second operand, and has the value's type: float32, int32 or int64.
cleat_status ct_tflite_combine_with(const ct_tflite_step *step, cleat_binary_op op, double number,
                                    cleat_value *value);

// Turns integers of up to 16 bits, as they are stored, into indices from their type's least value.
cleat_status ct_tflite_count_from_least(const ct_tflite_step *step, cleat_value *value);
// Replaces indices with their entries in a table, which the graph borrows.
cleat_status ct_tflite_look_up(const ct_tflite_step *step, const cleat_tensor_desc *table,
                               cleat_value *value);

// A vector of float32, int32 or int64. Each element is the one before it plus `delta`.
cleat_status ct_tflite_sequence(const ct_tflite_step *step, cleat_dtype dtype, double first,
                                double delta, int count, cleat_value *vector);
// The same, for 0, 1, 2 and so on.
cleat_status ct_tflite_count_up(const ct_tflite_step *step, cleat_dtype dtype, int count,
                                cleat_value *vector);

#endif
