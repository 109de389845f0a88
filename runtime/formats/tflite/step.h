// What the lowering functions of all families share. Statuses are as for ct_tflite_lowering.
#ifndef CT_FORMATS_TFLITE_STEP_H
#define CT_FORMATS_TFLITE_STEP_H

#include "formats/tflite/values.h"

#define CT_TFLITE_WRONG(...) CT_FAIL(CLEAT_ERROR_FILE, __VA_ARGS__)
#define CT_TFLITE_LACKING(...) CT_FAIL(CLEAT_ERROR_UNSUPPORTED, __VA_ARGS__)

// The contents of a constant that lists sizes or axes.
typedef struct ct_tflite_list {
    int items[2 * CLEAT_MAX_RANK];
    int count;
} ct_tflite_list;

cleat_shape ct_tflite_value_shape(const ct_tflite_step *step, cleat_value value);
// The shape that the graph has inferred, which follows the sizes of the model's inputs. Unlike its
// value's, a complex input's lacks the last axis of 2.
cleat_shape ct_tflite_input_shape(const ct_tflite_step *step, int input);
// An input of one element, as a value of rank 0.
cleat_status ct_tflite_input_scalar(const ct_tflite_step *step, int input, cleat_value *scalar);
// `index` is less than the constant's number of elements.
cleat_status ct_tflite_input_item(const ct_tflite_step *step, int input, int index, int *item);
cleat_status ct_tflite_input_list(const ct_tflite_step *step, int input, ct_tflite_list *list);
// A list that must have `count` items. `what` names them, in the plural.
cleat_status ct_tflite_counted_list(const ct_tflite_step *step, int input, const char *what,
                                    int count, ct_tflite_list *list);
// A pair of amounts, none negative, for each of `axes` axes.
cleat_status ct_tflite_input_margins(const ct_tflite_step *step, int input, int axes, int *before,
                                     int *after);
// One axis of a tensor of that rank, counted from the start.
cleat_status ct_tflite_input_axis(const ct_tflite_step *step, int input, int rank, int *axis);
// Sets `named` for each axis in a list.
cleat_status ct_tflite_input_axes(const ct_tflite_step *step, int input, int rank,
                                  bool named[CLEAT_MAX_RANK]);
// Makes an axis that may count from the end count from the start.
cleat_status ct_tflite_resolve_axis(int rank, int *axis);

// Sets the step's output to a transposed convolution of that height and width, with the stride,
// padding and activation of its options. The filter is [O, H, W, I], and there need be no bias.
cleat_status ct_tflite_transposed(const ct_tflite_step *step, cleat_value data, cleat_value filter,
                                  cleat_value bias, const int size[2]);

// A number below 2^21 times a factor that is not negative, rounded twice as TFLite does: after the
// multiplication by the factor's 31 bits, and after the shift.
double ct_tflite_rescaled(int number, double factor);
// Adds an axis of size 1.
cleat_status ct_tflite_insert_axis(cleat_shape *shape, int added);
// Multiplies a size by a factor. Neither is negative.
cleat_status ct_tflite_scale_size(int *size, int factor);
cleat_status ct_tflite_require_rank_fits(int rank);
// Checks the `parts` option against the number of tensors that the operator has.
cleat_status ct_tflite_require_parts(const ct_tflite_step *step, int tensors);
cleat_status ct_tflite_require_same_shapes(const ct_tflite_step *step);
// For a pair of options, which no resize can put right.
cleat_status ct_tflite_require_positive(const char *what, const int pair[2]);
cleat_status ct_tflite_require_positive_operand(const char *what, const int pair[2]);
cleat_status ct_tflite_padding(const ct_tflite_step *step, cleat_padding *padding);
cleat_status ct_tflite_fused_activation(const ct_tflite_step *step, cleat_activation *activation,
                                        cleat_activation_params *params);

// Replaces the step's output with its fused activation, for nodes that cannot take one themselves.
cleat_status ct_tflite_append_activation(const ct_tflite_step *step);

#endif
