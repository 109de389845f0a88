// Pad, concatenate, reshape and resize.
#include "reference/reference.h"

#include "base/numbers.h"

#include <float.h>
#include <math.h>

// Copies `part` into `whole`, with its first cell at `corner`.
static void paste(reference_tensor *whole, const reference_tensor *part, const int *corner) {
    for (int i = 0; i < part->count; i++) {
        reference_index index = reference_unravel(&part->shape, i);
        for (int axis = 0; axis < part->shape.rank; axis++)
            index.at[axis] += corner[axis];
        *reference_at(whole, index) = part->cells[i];
    }
}

reference_tensor reference_pad(ct_arena *arena, const void *descriptor,
                               const reference_tensor *const *operands) {
    const cleat_pad_desc *desc = descriptor;
    cleat_shape shape = operands[0]->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] += desc->before[axis] + desc->after[axis];

    reference_tensor output = reference_typed(arena, shape, reference_shared_type(operands));
    for (int i = 0; i < output.count; i++)
        reference_store(&output, i, reference_exact(desc->value));
    paste(&output, reference_read_for(arena, operands[0], output.type), desc->before);
    return output;
}

reference_tensor reference_concat(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_concat_desc *desc = descriptor;
    cleat_shape shape = operands[0]->shape;
    int axis = reference_axis(&shape, desc->axis);
    for (int i = 1; operands[i]; i++)
        shape.dims[axis] += operands[i]->shape.dims[axis];

    reference_tensor output = reference_typed(arena, shape, reference_shared_type(operands));
    int corner[CLEAT_MAX_RANK] = {0};
    for (int i = 0; operands[i]; i++) {
        paste(&output, reference_read_for(arena, operands[i], output.type), corner);
        corner[axis] += operands[i]->shape.dims[axis];
    }
    return output;
}

reference_tensor reference_reshape(ct_arena *arena, const void *descriptor,
                                   const reference_tensor *const *operands) {
    cleat_shape shape = ((const cleat_reshape_desc *)descriptor)->shape;
    int left = operands[0]->count;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] > 0)
            left /= shape.dims[axis];
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] == -1)
            shape.dims[axis] = left;

    reference_tensor output = reference_typed(arena, shape, reference_shared_type(operands));
    for (int i = 0; i < output.count; i++)
        output.cells[i] = operands[0]->cells[i];
    return output;
}

// Input pixels for each output pixel.
static double resize_scale(const cleat_resize_desc *desc, int input, int output) {
    return desc->align_corners && output > 1 ? (double)(input - 1) / (output - 1)
                                             : (double)input / output;
}

// In single precision, whose rounding decides the ties in TensorFlow.
static int nearest_pixel(const cleat_resize_desc *desc, int input, int output, int pixel) {
    float centre = (float)pixel + (desc->half_pixel_centers ? 0.5f : 0);
    float position = centre * (float)resize_scale(desc, input, output);
    return CT_MIN((int)(desc->align_corners ? roundf(position) : floorf(position)), input - 1);
}

static double bilinear_position(const cleat_resize_desc *desc, int input, int output, int pixel) {
    double shift = desc->half_pixel_centers ? 0.5 : 0;
    double step = resize_scale(desc, input, output), first = shift * step - shift;
    if (desc->fixed_point) {
        step = round(step * 1024) / 1024;
        first = floor(shift * step * 1024) / 1024 - shift;
    }
    double position = first + pixel * step;
    return fmin(fmax(position, 0), input - 1);
}

static reference_cell bilinear(const cleat_resize_desc *desc, const reference_tensor *input,
                               reference_index output) {
    int height = input->shape.dims[1], width = input->shape.dims[2];
    double y = bilinear_position(desc, height, desc->size[0], output.at[1]);
    double x = bilinear_position(desc, width, desc->size[1], output.at[2]);
    reference_sum sum = {0};
    double largest = 0;
    for (int row = 0; row < height; row++)
        for (int column = 0; column < width; column++) {
            reference_cell cell = REFERENCE_AT(input, output.at[0], row, column, output.at[3]);
            double weight = fmax(0, 1 - fabs(row - y)) * fmax(0, 1 - fabs(column - x));
            largest = fmax(largest, fabs(cell.value));
            if (weight > 0)
                reference_add_product(&sum, cell, reference_exact(weight));
        }
    // Each position is rounded three times, and the image's slope is at most twice its largest
    // value.
    reference_cell result = reference_total(&sum);
    result.error += 3 * FLT_EPSILON * (y + x + 2) * 2 * largest;
    return result;
}

reference_tensor reference_resize(ct_arena *arena, const void *descriptor,
                                  const reference_tensor *const *operands) {
    const cleat_resize_desc *desc = descriptor;
    const int *image = operands[0]->shape.dims;
    reference_type type = {.dtype = CLEAT_FLOAT32};
    if (desc->interpolation == CLEAT_NEAREST)
        type = reference_shared_type(operands);
    const reference_tensor *input = reference_read_for(arena, operands[0], type);
    reference_tensor output =
        reference_typed(arena, CLEAT_SHAPE(image[0], desc->size[0], desc->size[1], image[3]), type);
    for (int i = 0; i < output.count; i++) {
        reference_index index = reference_unravel(&output.shape, i);
        if (desc->interpolation == CLEAT_BILINEAR) {
            output.cells[i] = bilinear(desc, input, index);
            continue;
        }
        for (int axis = 1; axis <= 2; axis++)
            index.at[axis] = nearest_pixel(desc, image[axis], desc->size[axis - 1], index.at[axis]);
        output.cells[i] = *reference_at(input, index);
    }
    return output;
}
