#include "planning.h"

#include "base/numbers.h"
#include "formats/format.h"

#include <stdlib.h>

cleat_context fuzz_context(unsigned variety) {
    unsigned options = variety / CT_FAMILY_COUNT;
    bool small = options & 1;
    return (cleat_context){
        .device = {.info = {.name = "Fuzz",
                            .vendor = "Nobody",
                            .version = "OpenCL 1.2",
                            .driver_version = "1.0",
                            .compute_units = small ? 2 : 64,
                            .vector_width = small ? 4 : 16,
                            .global_memory = UINT64_C(1) << (small ? 28 : 33)},
                   .platform_version = "OpenCL 1.2",
                   .compute_capability = small ? 5 : 9,
                   .max_group_size = small ? 64 : 1024,
                   .local_memory = small ? 16 << 10 : 48 << 10,
                   .has_half_math = !small},
        .family = (ct_family)(variety % CT_FAMILY_COUNT),
        .precision = options & 2 ? CLEAT_PRECISION_F16 : CLEAT_PRECISION_F32,
        .max_buffer_size = UINT64_C(1) << (small ? 26 : 32),
        .cache_dir = "",
    };
}

static void read_description(const cleat_model *model) {
    const cleat_model_info *info = cleat_model_describe(model);
    for (int i = 0; i < info->input_count; i++) {
        fuzz_touch_text(cleat_model_input(model, i)->name);
        fuzz_touch_text(cleat_model_input_range(model, i)->source);
        EXPECT(cleat_model_input_signature(model, i)->rank <= CLEAT_MAX_RANK);
    }
    for (int i = 0; i < info->output_count; i++) {
        fuzz_touch_text(cleat_model_output(model, i)->name);
        const cleat_box_head *head = cleat_model_output_head(model, i);
        if (head)
            fuzz_touch(head->anchors, (size_t)head->anchor_count * 2 * sizeof *head->anchors);
    }
    for (int i = 0; i < info->operator_count; i++)
        fuzz_touch_text(cleat_model_operator(model, i)->name);
    for (int i = 0; i < info->unsupported_count; i++)
        fuzz_touch_text(cleat_model_unsupported(model, i));
}

// Another size along one axis of each input.
static cleat_shape *other_shapes(const cleat_model *model, unsigned variety) {
    static const int sizes[] = {0, 1, 2, 3, 17, 1000, 46341, 1 << 16, 1 << 20, 1 << 24, 1 << 28};
    int count = cleat_model_describe(model)->input_count;
    cleat_shape *shapes = calloc((size_t)count + 1, sizeof *shapes);
    EXPECT(shapes);
    for (int i = 0; i < count; i++) {
        shapes[i] = cleat_model_input(model, i)->shape;
        if (shapes[i].rank > 0)
            shapes[i].dims[variety % (unsigned)shapes[i].rank] = sizes[variety % CT_COUNT(sizes)];
    }
    return shapes;
}

static void plan(const cleat_model *model, const cleat_shape *shapes, unsigned variety) {
    cleat_graph *graph;
    if (cleat_model_create_graph(model, shapes, &graph) != CLEAT_OK)
        return;
    cleat_context context = fuzz_context(variety);
    cleat_memory_info memory = CLEAT_MEMORY_INFO();
    if (cleat_graph_memory(&context, graph, &memory) == CLEAT_OK)
        EXPECT(memory.largest_buffer <= memory.weights + memory.scratch + memory.inputs_outputs);
    cleat_graph_destroy(graph);
}

void fuzz_model(const cleat_model_desc *desc, unsigned variety) {
    cleat_model *model;
    if (cleat_model_open(desc, &model) != CLEAT_OK) {
        EXPECT(!model && *cleat_last_error());
        return;
    }
    read_description(model);
    cleat_shape *shapes = variety % 5 == 0 ? other_shapes(model, variety / 5) : NULL;
    plan(model, shapes, variety);
    free(shapes);
    cleat_model_destroy(model);
}

uint64_t fuzz_weights_size(const void *cfg, size_t size) {
    ct_arena arena = {0};
    ct_model_contents contents = {0};
    bool read = ct_darknet_format.recognises(cfg, size) &&
                ct_darknet_format.read(&arena, cfg, size, &contents) == CLEAT_OK;
    ct_arena_free(&arena);
    return read ? contents.weights_size : 0;
}
