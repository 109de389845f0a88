#include "formats/tflite/obstacles.h"

#include "base/numbers.h"
#include "formats/tflite/operators.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

CT_PRINTF(2) static void add(ct_tflite_obstacles *obstacles, const char *format, ...) {
    if (obstacles->count == CT_COUNT(obstacles->phrases))
        return;
    char *phrase = obstacles->phrases[obstacles->count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase, sizeof *obstacles->phrases, format, arguments);
    va_end(arguments);
    for (int i = 0; i < obstacles->count; i++)
        if (strcmp(obstacles->phrases[i], phrase) == 0)
            return;
    obstacles->count++;
}

// What no operator can take.
static void check_storage(const ct_tflite_tensor *tensor, ct_tflite_obstacles *obstacles) {
    cleat_shape shape = ct_tflite_describe(tensor).shape;
    if (tensor->shape.count > CLEAT_MAX_RANK)
        add(obstacles, "tensors of rank above %d", CLEAT_MAX_RANK);
    else if (cleat_shape_elements(&shape) < 0)
        add(obstacles, "tensors of about 2^31 elements or more");
    if (tensor->sparse)
        add(obstacles, "sparse tensors");
    if (tensor->variable)
        add(obstacles, "variable tensors");
    if (tensor->external)
        add(obstacles, "weights in another file");
}

static bool has_type(const ct_tflite_tensor *tensor, ct_tflite_operand kind) {
    if (kind == CT_TFLITE_CONSTANT_INTEGERS)
        return tensor->dtype == CLEAT_INT32 || tensor->dtype == CLEAT_INT64;
    return tensor->dtype == (kind == CT_TFLITE_FLOATS ? CLEAT_FLOAT32 : CLEAT_FLOAT16);
}

static void check_kind(const ct_tflite_tensor *tensor, ct_tflite_operand kind,
                       ct_tflite_obstacles *obstacles) {
    // The bias of a quantised operator is not worth a line of its own.
    if (tensor->quantised && tensor->dtype == CLEAT_INT32 && obstacles->count > 0)
        return;
    if (!has_type(tensor, kind))
        add(obstacles, "%s%s tensors", tensor->quantised ? "quantised " : "", tensor->type_name);
    else if (kind != CT_TFLITE_FLOATS && !ct_tflite_is_constant(tensor))
        add(obstacles, "%s that are not constant",
            kind == CT_TFLITE_CONSTANT_HALVES ? "float16 tensors" : "sizes or axes");
}

void ct_tflite_operator_obstacles(const ct_tflite_network *network, const ct_tflite_operator *op,
                                  ct_tflite_obstacles *obstacles) {
    const ct_tflite_rule *rule = ct_tflite_find_rule(op->code);
    obstacles->count = 0;
    if (op->code == CT_TFLITE_CUSTOM)
        add(obstacles, "a custom operator");
    else if (op->code >= CT_TFLITE_BUILTIN_COUNT)
        add(obstacles, "an operator from a newer schema");
    else if (!rule)
        add(obstacles, "not implemented");
    else if (op->options.unknown)
        add(obstacles, "unknown options");
    for (int i = 0; i < op->inputs.count + op->outputs.count; i++) {
        bool input = i < op->inputs.count;
        int index = input ? op->inputs.items[i] : op->outputs.items[i - op->inputs.count];
        if (index == CT_TFLITE_ABSENT)
            continue;
        const ct_tflite_tensor *tensor = &network->tensors[index];
        if (rule)
            check_kind(tensor,
                       input ? ct_tflite_operand_kind(rule->signature, i) : CT_TFLITE_FLOATS,
                       obstacles);
        check_storage(tensor, obstacles);
    }
}

void ct_tflite_boundary_obstacles(const ct_tflite_tensor *tensor, ct_tflite_obstacles *obstacles) {
    obstacles->count = 0;
    check_kind(tensor, CT_TFLITE_FLOATS, obstacles);
    check_storage(tensor, obstacles);
}
