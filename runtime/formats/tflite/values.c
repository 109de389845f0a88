#include "formats/tflite/values.h"

#include "base/shape.h"
#include "base/type.h"
#include "formats/tflite/constants.h"
#include "formats/tflite/step.h"
#include "graph/graph.h"

// What the host builds, it builds whenever a model is opened, and for each operator of a small
// file.
enum { LONGEST_HOST_SEQUENCE = 1024 };

cleat_status ct_tflite_describe_value(const ct_tflite_tensor *tensor, const cleat_shape *shape,
                                      cleat_tensor_desc *desc) {
    *desc = ct_tflite_describe(tensor);
    if (shape)
        desc->shape = *shape;
    if (tensor->is_complex) {
        CT_TRY(ct_tflite_require_rank_fits(desc->shape.rank + 1));
        desc->shape.dims[desc->shape.rank++] = 2;
        desc->dtype = CLEAT_FLOAT32;
    }
    return CLEAT_OK;
}

// Moves a constant's channel axis to its place in another shape, if it has one there.
static bool follow_channels(cleat_tensor_desc *desc, const cleat_shape *shape) {
    if (!desc->quantisation.channel_scales)
        return true;
    int *old = &desc->quantisation.channel_axis;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] == desc->shape.dims[*old] &&
            ct_product_of_dims(shape, 0, axis) == ct_product_of_dims(&desc->shape, 0, *old)) {
            *old = axis;
            return true;
        }
    }
    return false;
}

cleat_status ct_tflite_reshaped(const ct_tflite_step *step, cleat_value value, cleat_shape shape,
                                cleat_value *result) {
    cleat_tensor_desc desc = *cleat_graph_value(step->graph, value);
    if (ct_same_shape(&desc.shape, &shape)) {
        *result = value;
        return CLEAT_OK;
    }
    if (ct_is_fixed(step->graph, value) &&
        cleat_shape_elements(&shape) == ct_elements(&desc.shape) &&
        follow_channels(&desc, &shape)) {
        desc.shape = shape;
        desc.row_stride = 0;
        return cleat_graph_borrow_constant(step->graph, &desc, result);
    }
    return cleat_graph_reshape(step->graph, &CLEAT_RESHAPE(.name = step->name, .shape = shape),
                               value, result);
}

static cleat_status convert(cleat_graph *graph, const cleat_convert_desc *desc,
                            cleat_value *value) {
    const cleat_tensor_desc *given = cleat_graph_value(graph, *value);
    if (ct_same_type(ct_type_of(given), (ct_type){desc->dtype, desc->quantisation}))
        return CLEAT_OK;
    return cleat_graph_convert(graph, desc, *value, value);
}

cleat_status ct_tflite_conform(cleat_graph *graph, const ct_tflite_tensor *tensor,
                               cleat_value *value) {
    cleat_tensor_desc wanted;
    CT_TRY(ct_tflite_describe_value(tensor, NULL, &wanted));
    return convert(graph,
                   &CLEAT_CONVERT(.name = tensor->name, .dtype = wanted.dtype,
                                  .quantisation = wanted.quantisation),
                   value);
}

cleat_status ct_tflite_convert(const ct_tflite_step *step, cleat_dtype dtype, cleat_value *value) {
    return convert(step->graph, &CLEAT_CONVERT(.name = step->name, .dtype = dtype), value);
}

cleat_status ct_tflite_reinterpret(const ct_tflite_step *step, cleat_quantisation quantisation,
                                   cleat_value *value) {
    cleat_tensor_desc desc = *cleat_graph_value(step->graph, *value);
    if (ct_same_type(ct_type_of(&desc), (ct_type){desc.dtype, quantisation}))
        return CLEAT_OK;
    desc.quantisation = quantisation;
    if (ct_is_fixed(step->graph, *value))
        return cleat_graph_borrow_constant(step->graph, &desc, value);
    return convert(step->graph,
                   &CLEAT_CONVERT(.name = step->name, .dtype = desc.dtype,
                                  .quantisation = quantisation, .reinterpret = true),
                   value);
}

cleat_status ct_tflite_apply(const ct_tflite_step *step, cleat_unary_op op, cleat_value *value) {
    return cleat_graph_unary(step->graph, &CLEAT_UNARY(.name = step->name, .op = op), *value,
                             value);
}

cleat_status ct_tflite_combine(const ct_tflite_step *step, cleat_binary_op op, cleat_value a,
                               cleat_value b, cleat_value *result) {
    return cleat_graph_binary(step->graph, &CLEAT_BINARY(.name = step->name, .op = op), a, b,
                              result);
}

cleat_status ct_tflite_count_from_least(const ct_tflite_step *step, cleat_value *value) {
    double limits[2];
    ct_element_limits(cleat_graph_value(step->graph, *value)->dtype, limits);
    CT_TRY(ct_tflite_reinterpret(
        step, (cleat_quantisation){.scale = 1, .zero_point = (int)limits[0]}, value));
    return ct_tflite_convert(step, CLEAT_INT32, value);
}

cleat_status ct_tflite_look_up(const ct_tflite_step *step, const cleat_tensor_desc *table,
                               cleat_value *value) {
    cleat_value entries;
    CT_TRY(cleat_graph_borrow_constant(step->graph, table, &entries));
    return cleat_graph_gather(step->graph, &CLEAT_GATHER(.name = step->name), entries, *value,
                              value);
}

static cleat_status host_sequence(const ct_tflite_step *step, cleat_dtype dtype, double first,
                                  double delta, cleat_shape shape, cleat_value *value) {
    int count = ct_elements(&shape);
    void *data = ct_allocate(step->arena, (size_t)count, cleat_dtype_size(dtype));
    if (!data)
        return CT_NO_MEMORY();
    for (int i = 0; i < count; i++)
        CT_TRY(ct_tflite_set_element(
            dtype, data, i, i == 0 ? first : ct_element_at(dtype, data, (size_t)i - 1) + delta));
    return cleat_graph_borrow_constant(
        step->graph,
        &CLEAT_TENSOR(.name = step->name, .dtype = dtype, .shape = shape, .data = data), value);
}

cleat_status ct_tflite_combine_with(const ct_tflite_step *step, cleat_binary_op op, double number,
                                    cleat_value *value) {
    cleat_value operand;
    cleat_dtype dtype = cleat_graph_value(step->graph, *value)->dtype;
    CT_TRY(host_sequence(step, dtype, number, 0, (cleat_shape){0}, &operand));
    return ct_tflite_combine(step, op, *value, operand, value);
}

cleat_status ct_tflite_sequence(const ct_tflite_step *step, cleat_dtype dtype, double first,
                                double delta, int count, cleat_value *vector) {
    if (count <= LONGEST_HOST_SEQUENCE)
        return host_sequence(step, dtype, first, delta, CLEAT_SHAPE(count), vector);
    cleat_broadcast_desc repeat = CLEAT_BROADCAST(.name = step->name, .shape = CLEAT_SHAPE(count));
    CT_TRY(host_sequence(step, dtype, delta, 0, (cleat_shape){0}, vector));
    CT_TRY(cleat_graph_broadcast(step->graph, &repeat, *vector, vector));
    CT_TRY(cleat_graph_cumsum(step->graph, &CLEAT_CUMSUM(.name = step->name, .exclusive = true),
                              *vector, vector));
    return first == 0 ? CLEAT_OK : ct_tflite_combine_with(step, CLEAT_ADD, first, vector);
}

cleat_status ct_tflite_count_up(const ct_tflite_step *step, cleat_dtype dtype, int count,
                                cleat_value *vector) {
    return ct_tflite_sequence(step, dtype, 0, 1, count, vector);
}
