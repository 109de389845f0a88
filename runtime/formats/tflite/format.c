// Joins the .tflite reader and the lowering to the model handle.
#include "formats/format.h"

#include "formats/flatbuffer.h"
#include "formats/tflite/input_range.h"
#include "formats/tflite/lowering.h"
#include "formats/tflite/selection.h"

static bool recognises(const void *bytes, size_t size) {
    return ct_fb_has_identifier(bytes, size, "TFL3");
}

// Constants are used as they lie in the file.
static bool host_is_little_endian(void) {
    const uint16_t one = 1;
    return *(const uint8_t *)&one == 1;
}

static cleat_tensor_desc *describe_all(ct_arena *arena, const ct_tflite_network *network,
                                       ct_tflite_ints indices) {
    cleat_tensor_desc *descs = CT_NEW(arena, cleat_tensor_desc, indices.count);
    for (int i = 0; descs && i < indices.count; i++)
        descs[i] = ct_tflite_describe(&network->tensors[indices.items[i]]);
    return descs;
}

static cleat_shape *find_signatures(ct_arena *arena, const ct_tflite_network *network) {
    cleat_shape *signatures = CT_NEW(arena, cleat_shape, network->inputs.count);
    for (int i = 0; signatures && i < network->inputs.count; i++) {
        const ct_tflite_tensor *tensor = &network->tensors[network->inputs.items[i]];
        signatures[i] = ct_tflite_describe(tensor).shape;
        int merged_axes = tensor->shape.count - signatures[i].rank;
        for (int axis = 0; axis < signatures[i].rank; axis++)
            if (ct_tflite_size_is_open(tensor, merged_axes + axis))
                signatures[i].dims[axis] = -1;
    }
    return signatures;
}

static cleat_status read_contents(ct_arena *arena, const void *bytes, size_t size,
                                  ct_model_contents *contents) {
    ct_tflite_file *file = CT_NEW(arena, ct_tflite_file, 1);
    if (!file)
        return CT_NO_MEMORY();
    CT_TRY(ct_tflite_read(arena, bytes, size, file));
    const ct_tflite_network *network = &file->network;
    contents->network = network;
    contents->input_count = network->inputs.count;
    contents->output_count = network->outputs.count;
    contents->inputs = describe_all(arena, network, network->inputs);
    contents->outputs = describe_all(arena, network, network->outputs);
    contents->input_ranges = CT_NEW(arena, cleat_input_range, network->inputs.count);
    contents->input_signatures = find_signatures(arena, network);
    if (!contents->inputs || !contents->outputs || !contents->input_signatures ||
        !contents->input_ranges)
        return CT_NO_MEMORY();
    ct_tflite_input_ranges(file, contents->input_ranges);
    contents->selection = ct_tflite_find_selection(network);
    for (int i = 0; i < network->operator_count; i++)
        CT_TRY(ct_tally_add(arena, &contents->operators, network->operators[i].name));
    if (!host_is_little_endian())
        return ct_tally_add(arena, &contents->unsupported, "this host: big-endian byte order");
    return ct_tflite_survey(network, arena, &contents->unsupported, contents->outputs);
}

static cleat_status read_file(ct_arena *arena, const void *bytes, size_t size,
                              ct_model_contents *contents) {
    cleat_status status = read_contents(arena, bytes, size, contents);
    if (status != CLEAT_ERROR_FILE)
        return status;
    return CT_FAIL(status, "%s. Download or convert the model again", cleat_last_error());
}

static cleat_status build(const void *network, const cleat_shape *input_shapes,
                          cleat_graph *graph) {
    return ct_tflite_lower(network, input_shapes, graph);
}

const ct_model_format ct_tflite_format = {"tflite", recognises, read_file, build, NULL};
