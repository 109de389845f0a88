#include "base/numbers.h"
#include "formats/darknet/builder.h"

#include <string.h>

// Each is after * function(before * x).
typedef struct activation {
    const char *name;
    cleat_activation function;
    cleat_activation_params params;
    float before, after;
} activation;

static const activation activations[] = {
    {"linear", CLEAT_IDENTITY, {.slope = 0}, 1, 1},
    {"logistic", CLEAT_SIGMOID, {.slope = 0}, 1, 1},
    {"relu", CLEAT_RELU, {.slope = 0}, 1, 1},
    {"relu6", CLEAT_RELU6, {.slope = 0}, 1, 1},
    {"leaky", CLEAT_LEAKY_RELU, {.slope = 0.1f}, 1, 1},
    {"relie", CLEAT_LEAKY_RELU, {.slope = 0.01f}, 1, 1},
    {"ramp", CLEAT_LEAKY_RELU, {.slope = 0.1f / 1.1f}, 1, 1.1f},
    {"elu", CLEAT_ELU, {.alpha = 1}, 1, 1},
    {"selu", CLEAT_ELU, {.alpha = 1.6732f}, 1, 1.0507f},
    {"tanh", CLEAT_TANH, {.slope = 0}, 1, 1},
    {"loggy", CLEAT_TANH, {.slope = 0}, 0.5f, 1},
    {"hardtan", CLEAT_CLAMP, {.min = -1, .max = 1}, 1, 1},
    {"swish", CLEAT_SILU, {.slope = 0}, 1, 1},
    {"mish", CLEAT_MISH, {.slope = 0}, 1, 1},
    {"gelu", CLEAT_GELU_TANH, {.slope = 0}, 1, 1},
};

static const activation *find_activation(const char *name) {
    for (int i = 0; i < CT_COUNT(activations); i++)
        if (strcmp(activations[i].name, name) == 0)
            return &activations[i];
    return NULL;
}

bool ct_darknet_has_activation(const char *name) {
    return find_activation(name) != NULL;
}

cleat_status ct_darknet_activate(ct_darknet_builder *builder, const char *usual) {
    const ct_cfg_entry *entry = ct_cfg_find(builder->section, "activation");
    const activation *found = find_activation(entry ? entry->value : usual);
    if (found->function == CLEAT_IDENTITY)
        return CLEAT_OK;
    CT_TRY(ct_darknet_with_scalar(builder, CLEAT_MULTIPLY, found->before));
    CT_TRY(cleat_graph_activation(builder->graph,
                                  &CLEAT_ACTIVATION(.name = builder->name,
                                                    .activation = found->function,
                                                    .activation_params = found->params),
                                  builder->value, &builder->value));
    return ct_darknet_with_scalar(builder, CLEAT_MULTIPLY, found->after);
}

cleat_status ct_darknet_check_readable(cleat_value result) {
    return result
               ? CLEAT_OK
               : CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "reading the result of a yolo or region layer");
}

cleat_status ct_darknet_with_scalar(ct_darknet_builder *builder, cleat_binary_op op, float number) {
    if (op == CLEAT_MULTIPLY && number == 1)
        return CLEAT_OK;
    cleat_value scalar;
    CT_TRY(cleat_graph_constant(builder->graph, &CLEAT_TENSOR(.data = &number), &scalar));
    return cleat_graph_binary(builder->graph, &CLEAT_BINARY(.name = builder->name, .op = op),
                              builder->value, scalar, &builder->value);
}

cleat_status ct_darknet_reshape(ct_darknet_builder *builder, cleat_shape shape) {
    return cleat_graph_reshape(builder->graph,
                               &CLEAT_RESHAPE(.name = builder->name, .shape = shape),
                               builder->value, &builder->value);
}

cleat_status ct_darknet_strides(const ct_darknet_builder *builder, int *stride, int strides[2]) {
    *stride = 1;
    CT_TRY(ct_cfg_integer(builder->section, "stride", 1, stride));
    strides[0] = strides[1] = *stride;
    CT_TRY(ct_cfg_integer(builder->section, "stride_y", 1, &strides[0]));
    return ct_cfg_integer(builder->section, "stride_x", 1, &strides[1]);
}
