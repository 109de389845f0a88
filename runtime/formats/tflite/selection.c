#include "formats/tflite/selection.h"

#include "formats/flexbuffer.h"

#include <limits.h>
#include <string.h>

static int output_index(const ct_tflite_network *network, int tensor) {
    for (int i = 0; i < network->outputs.count; i++)
        if (network->outputs.items[i] == tensor)
            return i;
    return -1;
}

// The output that a tensor is, or that one change of type makes of it, or -1.
static int find_output(const ct_tflite_network *network, int tensor) {
    int index = output_index(network, tensor);
    for (int i = 0; index < 0 && i < network->operator_count; i++) {
        const ct_tflite_operator *op = &network->operators[i];
        bool converts = op->code == CT_TFLITE_QUANTIZE || op->code == CT_TFLITE_DEQUANTIZE ||
                        op->code == CT_TFLITE_CAST;
        if (converts && op->inputs.count == 1 && op->outputs.count == 1 &&
            op->inputs.items[0] == tensor)
            return output_index(network, op->outputs.items[0]);
    }
    return index;
}

static ct_box_selection trace(const ct_tflite_network *network, const ct_tflite_operator *op) {
    double classes = 0;
    ct_flex_number(op->options.custom, op->options.custom_size, "num_classes", &classes);
    if (op->outputs.count < CT_SELECTED_COUNT || !(classes >= 1 && classes <= INT_MAX))
        return (ct_box_selection){0};
    ct_box_selection selection = {.class_count = (int)classes};
    for (int role = 0; role < CT_SELECTED_COUNT; role++) {
        selection.outputs[role] = find_output(network, op->outputs.items[role]);
        if (selection.outputs[role] < 0)
            return (ct_box_selection){0};
    }
    return selection;
}

ct_box_selection ct_tflite_find_selection(const ct_tflite_network *network) {
    for (int i = network->operator_count - 1; i >= 0; i--)
        if (strcmp(network->operators[i].name, "TFLite_Detection_PostProcess") == 0)
            return trace(network, &network->operators[i]);
    return (ct_box_selection){0};
}
