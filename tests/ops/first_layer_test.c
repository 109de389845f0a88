// The first layer's kernel has its geometry compiled in, and only large images get its large tiles,
// so the sweep's cases reach few of its programs.
#include "ops/cases.h"
#include "support/check.h"

typedef struct first_layer_row {
    const char *candidate;
    int channels, filters, window, stride, dilation;
    case_typing typing;
} first_layer_row;

static const first_layer_row rows[] = {
    {"first_layer/8x8", 3, 37, 7, 2, 1, {{F32}, F32, false, CLEAT_PRECISION_F32}},
    {"first_layer/4x8", 4, 12, 5, 1, 2, {{F16}, F16, false, CLEAT_PRECISION_F16}},
    {"first_layer/4x4", 3, 9, 11, 4, 1, {{F16}, F16, false, CLEAT_PRECISION_F16}},
    {"first_layer/8x4", 2, 8, 2, 3, 1, {{QU8, QU8, BIAS_I32}, QU8, false, CLEAT_PRECISION_F32}},
    {"first_layer/2x8", 1, 6, 3, 2, 3, {{QI8, CHANNELS_I8, F32}, F32, false, CLEAT_PRECISION_F32}},
};

// The window is not square, and the padding differs on each side.
static void generate_first_layer(network *net, int index) {
    const first_layer_row *row = &rows[index];
    int extent = (row->window - 1) * row->dilation + 1;
    cleat_conv2d_desc desc =
        CLEAT_CONV2D(.stride = {2, row->stride}, .dilation = {2, row->dilation},
                     .padding = CLEAT_PAD_EXPLICIT, .pad_before = {1, extent / 2},
                     .pad_after = {2, extent - 1});
    operand_spec image = {
        .shape = CLEAT_SHAPE(2, 3, 9 * row->stride + case_int(net, 0, 3), row->channels),
        .layout = network_any_layout(net)};
    cleat_value input = network_operand(net, image);
    cleat_value filter = case_weights(net, CLEAT_SHAPE(row->filters, 2, row->window, row->channels),
                                      2 * row->window * row->channels, 0, OPERAND_CONSTANT);
    case_end(net, &conv2d_operator, &desc, OPERANDS(input, filter, case_bias(net, row->filters)));
}

static void check_rows(void) {
    for (int i = 0; i < CT_COUNT(rows); i++) {
        network *net = network_draw("first layer", generate_first_layer, i,
                                    (network_options){.typing = rows[i].typing});
        cleat_context *context = network_context_create(net, "bifrost");
        check_candidate(net, context, rows[i].candidate);
        watched_context_destroy(context);
        network_destroy(net);
    }
}

Test(sweep, first_layers_of_any_geometry_and_type) {
    watch_programs_with_clang();
    check_rows();
}

Test(small, first_layers_of_any_geometry_and_type) {
    check_rows();
}
