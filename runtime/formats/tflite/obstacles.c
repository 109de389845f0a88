#include "formats/tflite/obstacles.h"

#include "base/numbers.h"
#include "base/shape.h"
#include "base/type.h"
#include "formats/tflite/operators.h"

#include <math.h>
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
    if (tensor->shape.count > CLEAT_MAX_RANK - tensor->is_complex)
        add(obstacles, "tensors of rank above %d", CLEAT_MAX_RANK - tensor->is_complex);
    else if (cleat_shape_elements(&shape) < 0)
        add(obstacles, "tensors of about 2^31 elements or more");
    else if (ct_check_bytes(tensor->dtype, &shape) != CLEAT_OK)
        add(obstacles, "tensors of more than %d GiB", CT_MAX_TENSOR_GIBIBYTES);
    if (tensor->sparse)
        add(obstacles, "sparse tensors that cannot be expanded");
    if (tensor->external)
        add(obstacles, "weights in another file");
    if (tensor->blockwise)
        add(obstacles, "blockwise or custom quantisation");
}

// A channel that was pruned away may have a scale of 0.
static bool scales_are_usable(const ct_tflite_tensor *tensor) {
    for (int i = 0; tensor->channel_count > 1 && i < tensor->channel_count; i++)
        if (!isfinite(tensor->scales[i]) || tensor->scales[i] < 0)
            return false;
    return isfinite(tensor->scale) && tensor->scale >= 0;
}

static void check_quantisation(const ct_tflite_tensor *tensor, ct_tflite_operand kind,
                               ct_tflite_obstacles *obstacles) {
    if (!ct_tflite_is_quantised(tensor) || tensor->dtype == CLEAT_OTHER_DTYPE)
        return;
    if (!scales_are_usable(tensor))
        add(obstacles, "scales that are negative or not finite");
    double limits[2], zero = (double)tensor->zero_point;
    ct_element_limits(tensor->dtype == CLEAT_INT64 ? CLEAT_INT32 : tensor->dtype, limits);
    if (zero < limits[0] || zero > limits[1])
        add(obstacles, "a zero point that %s cannot hold", tensor->type_name);
    if (tensor->channel_count > 1 && !(kind & CT_TFLITE_WEIGHTS))
        add(obstacles, CT_TFLITE_MISPLACED_SCALES);
}

static void check_tensor(const ct_tflite_tensor *tensor, ct_tflite_operand kind,
                         ct_tflite_obstacles *obstacles) {
    if (!(ct_tflite_type_of(tensor) & kind)) {
        ct_tflite_tensor scaled = *tensor;
        scaled.quantised = true;
        scaled.scale = 1;
        add(obstacles, "%s%s tensors%s", ct_tflite_is_quantised(tensor) ? "quantised " : "",
            tensor->type_name, ct_tflite_type_of(&scaled) & kind ? " without a scale" : "");
    }
    if (kind & CT_TFLITE_UPDATED && !tensor->variable)
        add(obstacles, "a state that is not a variable tensor");
    check_quantisation(tensor, kind, obstacles);
    check_storage(tensor, obstacles);
}

// Where the elements are taken as they are, it does not matter which of the tensors have a scale.
static bool types_agree(const ct_tflite_tensor *a, const ct_tflite_tensor *b, bool raw) {
    return raw ? a->dtype == b->dtype : ct_tflite_type_of(a) == ct_tflite_type_of(b);
}

static void check_operands(const ct_tflite_network *network, const ct_tflite_operator *op,
                           const ct_tflite_rule *rule, ct_tflite_obstacles *obstacles) {
    int first_data = CT_TFLITE_ABSENT;
    bool raw = false, mixed = false;
    for (int i = 0; i < op->inputs.count + op->outputs.count; i++) {
        bool input = i < op->inputs.count;
        int index = input ? op->inputs.items[i] : op->outputs.items[i - op->inputs.count];
        if (index == CT_TFLITE_ABSENT)
            continue;
        const ct_tflite_tensor *tensor = &network->tensors[index];
        if (!rule) {
            check_storage(tensor, obstacles);
            continue;
        }
        ct_tflite_operand kind =
            input ? ct_tflite_operand_kind(rule->signature, i) : rule->signature->results;
        check_tensor(tensor, kind & CT_TFLITE_DATA ? kind | rule->types : kind, obstacles);
        if (!input && tensor->variable)
            add(obstacles, "a variable tensor as a result");
        if (kind & CT_TFLITE_DATA && ct_tflite_type_of(tensor) & rule->types) {
            first_data = first_data == CT_TFLITE_ABSENT ? index : first_data;
            raw |= (kind & CT_TFLITE_RAW) != 0;
            mixed |= !types_agree(&network->tensors[first_data], tensor, raw);
        }
    }
    if (mixed)
        add(obstacles, "tensors of different types");
}

void ct_tflite_operator_obstacles(const ct_tflite_network *network, const ct_tflite_operator *op,
                                  ct_tflite_obstacles *obstacles) {
    const ct_tflite_rule *rule = ct_tflite_find_rule(op->code, op->name);
    obstacles->count = 0;
    if (rule && op->options.unknown)
        add(obstacles, "unknown options");
    else if (op->code >= CT_TFLITE_BUILTIN_COUNT)
        add(obstacles, "an operator from a newer schema");
    else if (!rule)
        add(obstacles, op->code == CT_TFLITE_CUSTOM ? "a custom operator" : "not implemented");
    check_operands(network, op, rule, obstacles);
}

void ct_tflite_boundary_obstacles(const ct_tflite_tensor *tensor, ct_tflite_obstacles *obstacles) {
    obstacles->count = 0;
    // Every type before this one is a type of Cleat's.
    check_tensor(tensor, CT_TFLITE_COMPLEX64 - 1, obstacles);
}
