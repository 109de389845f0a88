// Darknet's format. Reading builds the graph once without weights, which checks every layer and
// finds the weights that each needs.
#include "formats/darknet/sections.h"
#include "formats/format.h"
#include "graph/graph.h"

#include <string.h>

typedef struct network {
    ct_cfg cfg; // The first section is [net], and each of the others a layer.
    cleat_tensor_desc input;
    ct_darknet_filters filters;
    bool has_weights;
} network;

static cleat_status add_layer(ct_darknet_builder *builder) {
    const ct_darknet_kind *kind = ct_darknet_kind_of(builder->section);
    builder->name = ct_format(builder->arena, "layer %d, [%s] on line %d", builder->index,
                              kind->name, builder->section->line);
    if (!builder->name)
        return CT_NO_MEMORY();
    bool reads_previous = kind->add && kind->add != ct_darknet_route;
    cleat_status status = reads_previous ? ct_darknet_check_readable(builder->value) : CLEAT_OK;
    if (status == CLEAT_OK && kind->add)
        status = kind->add(builder);
    builder->results[builder->index] = builder->value;
    if (status == CLEAT_OK || status == CLEAT_ERROR_FILE ||
        strstr(cleat_last_error(), builder->name))
        return status;
    return CT_FAIL(status, "%s: %s", builder->name, cleat_last_error());
}

static cleat_status add_layers(const network *net, const cleat_shape *shape,
                               ct_darknet_builder *builder) {
    cleat_tensor_desc input = net->input;
    input.shape = *shape;
    if (shape->rank != 4 || shape->dims[CT_DEPTH] != net->input.shape.dims[CT_DEPTH])
        return CT_INVALID("the input is %s, but it must be [batch, height, width, %d]",
                          CT_SHAPE_TEXT(shape), net->input.shape.dims[CT_DEPTH]);
    CT_TRY(cleat_graph_input(builder->graph, &input, &builder->value));
    builder->results = CT_NEW(builder->arena, cleat_value, net->cfg.count);
    if (!builder->results)
        return CT_NO_MEMORY();
    for (builder->index = 0; builder->index < net->cfg.count - 1; builder->index++) {
        builder->section = &net->cfg.items[builder->index + 1];
        CT_TRY(add_layer(builder));
    }
    if (builder->heads.count > 0)
        return CLEAT_OK;
    return cleat_graph_output(builder->graph, builder->value, &CLEAT_TENSOR(.name = "output"));
}

static cleat_status build(const void *given, const cleat_shape *input_shapes, cleat_graph *graph) {
    const network *net = given;
    ct_arena scratch = {0};
    ct_darknet_builder builder = {.arena = &scratch, .graph = graph, .known = &net->filters};
    cleat_status status =
        add_layers(net, input_shapes ? input_shapes : &net->input.shape, &builder);
    ct_arena_free(&scratch);
    graph->lacks_weights = !net->has_weights && net->filters.count > 0;
    return status;
}

static cleat_status read_input(ct_arena *arena, network *net, ct_model_contents *contents) {
    static const char *const keys[] = {"height", "width", "channels"};
    const ct_cfg_section *first = net->cfg.items;
    if (net->cfg.count < 2 || !ct_darknet_is(&ct_darknet_net, first))
        return CT_FAIL(CLEAT_ERROR_FILE,
                       "line %d: a Darknet cfg must start with [net], and then have layers",
                       first ? first->line : 1);
    net->input = CLEAT_TENSOR(.name = "input", .shape = CLEAT_SHAPE(1, 0, 0, 0));
    for (int i = 0; i < 3; i++) {
        CT_TRY(ct_cfg_integer(first, keys[i], 1, &net->input.shape.dims[1 + i]));
        if (!ct_cfg_find(first, keys[i]))
            return CT_FAIL(CLEAT_ERROR_FILE, "line %d: [net] has no %s: add the input's",
                           first->line, keys[i]);
    }
    if (ct_check_shape(&net->input.shape) != CLEAT_OK)
        return CT_FAIL(CLEAT_ERROR_FILE, "line %d: %s", first->line, cleat_last_error());
    contents->input_count = 1;
    contents->inputs = &net->input;
    contents->input_signatures = &net->input.shape;
    contents->input_ranges =
        ct_duplicate(arena, &(cleat_input_range){0, 1, "default"}, 1, sizeof(cleat_input_range));
    return contents->input_ranges ? CLEAT_OK : CT_NO_MEMORY();
}

static cleat_status list_sections(ct_arena *arena, const ct_cfg *cfg, ct_model_contents *contents) {
    CT_TRY(ct_darknet_check_keys(arena, &ct_darknet_net, cfg->items, &contents->unsupported));
    for (const ct_cfg_section *section = cfg->items + 1; section < cfg->items + cfg->count;
         section++) {
        const ct_darknet_kind *kind = ct_darknet_kind_of(section);
        CT_TRY(ct_tally_add(arena, &contents->operators, kind ? kind->name : section->name));
        if (kind)
            CT_TRY(ct_darknet_check_keys(arena, kind, section, &contents->unsupported));
        else
            CT_TRY(ct_tally_add(
                arena, &contents->unsupported,
                ct_format(arena, "[%.60s], on line %d", section->name, section->line)));
    }
    return CLEAT_OK;
}

static cleat_status find_outputs(ct_arena *arena, network *net, cleat_graph *graph,
                                 ct_model_contents *contents) {
    ct_darknet_builder builder = {.arena = arena, .graph = graph};
    cleat_status status = add_layers(net, &net->input.shape, &builder);
    if (status == CLEAT_ERROR_UNSUPPORTED)
        return ct_tally_add(arena, &contents->unsupported,
                            ct_format(arena, "%s", cleat_last_error()));
    CT_TRY(status == CLEAT_ERROR_ARGUMENT ? CLEAT_ERROR_FILE : status);
    net->filters = builder.filters;
    contents->heads = builder.heads.items;
    contents->weights_size = ct_darknet_weights_size(&builder.filters);
    contents->outputs = CT_NEW(arena, cleat_tensor_desc, graph->outputs.count);
    if (!contents->outputs)
        return CT_NO_MEMORY();
    for (int i = 0; i < graph->outputs.count; i++, contents->output_count++)
        CT_TRY(ct_read_tensor_desc(arena, &graph->outputs.items[i].desc, &contents->outputs[i]));
    return CLEAT_OK;
}

static cleat_status read_cfg(ct_arena *arena, const void *bytes, size_t size,
                             ct_model_contents *contents) {
    network *net = CT_NEW(arena, network, 1);
    if (!net)
        return CT_NO_MEMORY();
    contents->network = contents->weighted = net;
    CT_TRY(ct_cfg_parse(arena, bytes, size, &net->cfg));
    CT_TRY(read_input(arena, net, contents));
    CT_TRY(list_sections(arena, &net->cfg, contents));
    // Past a layer that Cleat lacks, shapes are not known.
    if (contents->unsupported.count > 0)
        return CLEAT_OK;
    cleat_graph *graph;
    CT_TRY(cleat_graph_create(&graph));
    cleat_status status = find_outputs(arena, net, graph, contents);
    cleat_graph_destroy(graph);
    return status;
}

static cleat_status read_weights(void *given, void *bytes, size_t size) {
    network *net = given;
    net->has_weights = true;
    return ct_darknet_read_weights(&net->filters, bytes, size);
}

const ct_model_format ct_darknet_format = {"darknet", ct_cfg_recognises, read_cfg, build,
                                           read_weights};
