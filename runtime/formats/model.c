// The model handle, which is the same for every file format.
#include "base/descriptor.h"
#include "base/file.h"
#include "base/numbers.h"
#include "base/shape.h"
#include "base/text.h"
#include "formats/darknet/cfg.h"
#include "formats/foreign.h"
#include "formats/format.h"

#include <string.h>

#define LARGEST_FILE ((size_t)INT32_MAX)

static const ct_model_format *const formats[] = {&ct_tflite_format, &ct_darknet_format, NULL};

struct cleat_model {
    ct_arena arena;
    const char *path;
    const ct_model_format *format;
    ct_model_contents contents;
    cleat_model_info info;
    cleat_model_operator_info *operators;
    const char **unsupported;
};

static cleat_status blame_model(const cleat_model *model, cleat_status status) {
    return status == CLEAT_OK ? status : CT_FAIL(status, "%s: %s", model->path, cleat_last_error());
}

static cleat_status summarise(cleat_model *model) {
    ct_tally *operators = &model->contents.operators, *unsupported = &model->contents.unsupported;
    ct_tally_merge(operators);
    ct_tally_merge(unsupported);
    model->info =
        (cleat_model_info){model->format->name, model->contents.input_count,
                           model->contents.output_count, operators->count, unsupported->count};
    model->operators = CT_NEW(&model->arena, cleat_model_operator_info, operators->count);
    model->unsupported = CT_NEW(&model->arena, const char *, unsupported->count);
    if (!model->operators || !model->unsupported)
        return CT_NO_MEMORY();
    for (int i = 0; i < operators->count; i++)
        model->operators[i] =
            (cleat_model_operator_info){operators->items[i].text, operators->items[i].count};
    for (int i = 0; i < unsupported->count; i++) {
        ct_tally_entry entry = unsupported->items[i];
        model->unsupported[i] =
            entry.count == 1 ? entry.text
                             : ct_format(&model->arena, "%s (%d times)", entry.text, entry.count);
        if (!model->unsupported[i])
            return CT_NO_MEMORY();
    }
    return CLEAT_OK;
}

static bool has_weights(const cleat_model_desc *desc) {
    return desc->weights_path || desc->weights_data;
}

static const ct_model_format *format_of(const void *bytes, size_t size) {
    int index = 0;
    while (formats[index] && !formats[index]->recognises(bytes, size))
        index++;
    return formats[index];
}

// Copies `data`, or else reads `path`. Beyond `limit`, it gives the size and no bytes.
static cleat_status fetch_weights(cleat_model *model, const cleat_model_desc *desc, uint64_t limit,
                                  void **bytes, size_t *size) {
    *bytes = NULL;
    *size = desc->weights_data ? desc->weights_size : 0;
    cleat_status status = CLEAT_OK;
    if (!desc->weights_data)
        status = ct_read_file(&model->arena, desc->weights_path,
                              (size_t)CT_MIN(limit, LARGEST_FILE), bytes, size);
    else if (*size <= limit &&
             !(*bytes = ct_duplicate(&model->arena, desc->weights_data, *size, 1)))
        status = CT_NO_MEMORY();
    return *size > limit ? CLEAT_OK : status;
}

static cleat_status refuse_foreign(cleat_model *model, const cleat_model_desc *desc,
                                   const void *bytes, size_t size) {
    enum { LARGEST_SWAPPED = 1 << 20 };
    const char *suffix = strrchr(model->path, '.');
    if (!has_weights(desc) && !(suffix && ct_equal_ignoring_case(suffix, ".cfg")))
        return CT_FAIL(CLEAT_ERROR_FILE, "%s", ct_explain_foreign_file(bytes, size));
    void *other = NULL;
    size_t other_size = 0;
    if (has_weights(desc) &&
        fetch_weights(model, desc, LARGEST_SWAPPED, &other, &other_size) == CLEAT_OK && other &&
        format_of(other, other_size) == &ct_darknet_format)
        return CT_FAIL(CLEAT_ERROR_FILE,
                       "line 1 is not of a Darknet cfg, but the weights file is one: swap the two");
    return CT_FAIL(CLEAT_ERROR_FILE, "line %d does not open a Darknet cfg, with [net]: %s",
                   ct_cfg_first_line(bytes, size), ct_explain_foreign_cfg(bytes, size));
}

static cleat_status parse(cleat_model *model, const cleat_model_desc *desc, const void *bytes,
                          size_t size) {
    model->format = format_of(bytes, size);
    if (!model->format)
        return refuse_foreign(model, desc, bytes, size);
    if (has_weights(desc) && !model->format->read_weights)
        return CT_INVALID("it holds its own weights: leave out the weights file");
    CT_TRY(model->format->read(&model->arena, bytes, size, &model->contents));
    return summarise(model);
}

static cleat_status load_weights(cleat_model *model, const cleat_model_desc *desc) {
    void *bytes;
    size_t size;
    CT_TRY(fetch_weights(model, desc, model->contents.weights_size, &bytes, &size));
    cleat_status status = model->format->read_weights(model->contents.weighted, bytes, size);
    if (status == CLEAT_OK)
        return status;
    return CT_FAIL(status, "%s: %s",
                   desc->weights_path ? desc->weights_path : "the weights in memory",
                   cleat_last_error());
}

// The rest of a large file is read only if its start is that of a model with weights inside.
static cleat_status read_model_file(ct_arena *arena, const char *path, void **bytes, size_t *size) {
    enum { START = 2 << 20 };
    CT_TRY(ct_read_start(arena, path, START, bytes, size));
    const ct_model_format *format = *size == START ? format_of(*bytes, *size) : NULL;
    if (!format)
        return CLEAT_OK;
    return ct_read_file(arena, path, format->read_weights ? START : LARGEST_FILE, bytes, size);
}

static cleat_status load(cleat_model *model, const cleat_model_desc *desc) {
    void *bytes = NULL;
    size_t size = desc->size;
    if (desc->data)
        bytes = ct_duplicate(&model->arena, desc->data, size, 1);
    else
        CT_TRY(read_model_file(&model->arena, desc->path, &bytes, &size));
    model->path = ct_format(&model->arena, "%s", desc->path ? desc->path : "the model in memory");
    if (!bytes || !model->path)
        return CT_NO_MEMORY();
    CT_TRY(blame_model(model, parse(model, desc, bytes, size)));
    return has_weights(desc) && model->info.unsupported_count == 0 ? load_weights(model, desc)
                                                                   : CLEAT_OK;
}

cleat_status cleat_model_open(const cleat_model_desc *desc, cleat_model **model) {
    CT_REQUIRE(model);
    *model = NULL;
    CT_REQUIRE(desc);
    cleat_model_desc source;
    CT_TRY(CT_READ_DESCRIPTOR(&source, desc));
    if (!source.data && (!source.path || source.size != 0))
        return CT_INVALID("cleat_model_open: set either `path`, or `data` and `size`");
    if (!source.weights_data && source.weights_size != 0)
        return CT_INVALID("cleat_model_open: `weights_size` is set, but `weights_data` is not");
    cleat_model *opened = ct_allocate_owner(sizeof *opened);
    if (!opened)
        return CT_NO_MEMORY();
    cleat_status status = load(opened, &source);
    if (status == CLEAT_OK)
        *model = opened;
    else
        cleat_model_destroy(opened);
    return status;
}

void cleat_model_destroy(cleat_model *model) {
    if (model)
        ct_arena_free(&model->arena);
}

const cleat_model_info *cleat_model_describe(const cleat_model *model) {
    return model ? &model->info : NULL;
}

const ct_model_contents *ct_contents_of(const cleat_model *model) {
    return &model->contents;
}

static bool within(int index, int count) {
    return index >= 0 && index < count;
}

const cleat_tensor_desc *cleat_model_input(const cleat_model *model, int index) {
    return model && within(index, model->info.input_count) ? &model->contents.inputs[index] : NULL;
}

const cleat_tensor_desc *cleat_model_output(const cleat_model *model, int index) {
    return model && within(index, model->info.output_count) ? &model->contents.outputs[index]
                                                            : NULL;
}

const cleat_shape *cleat_model_input_signature(const cleat_model *model, int index) {
    return cleat_model_input(model, index) ? &model->contents.input_signatures[index] : NULL;
}

const cleat_input_range *cleat_model_input_range(const cleat_model *model, int index) {
    return cleat_model_input(model, index) ? &model->contents.input_ranges[index] : NULL;
}

const cleat_box_head *cleat_model_output_head(const cleat_model *model, int index) {
    return cleat_model_output(model, index) && model->contents.heads ? &model->contents.heads[index]
                                                                     : NULL;
}

const cleat_model_operator_info *cleat_model_operator(const cleat_model *model, int index) {
    return model && within(index, model->info.operator_count) ? &model->operators[index] : NULL;
}

const char *cleat_model_unsupported(const cleat_model *model, int index) {
    return model && within(index, model->info.unsupported_count) ? model->unsupported[index] : NULL;
}

static cleat_status refuse_unsupported(const cleat_model *model) {
    char list[3072] = "";
    int count = model->info.unsupported_count, listed = 0;
    for (; listed < count; listed++) {
        const char *line = model->unsupported[listed];
        if (strlen(list) + strlen(line) + sizeof "\n  \n  and 2147483647 more" > sizeof list)
            break;
        ct_append(list, sizeof list, "\n  %s", line);
    }
    if (listed < count)
        ct_append(list, sizeof list, "\n  and %d more", count - listed);
    return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                   "it needs what Cleat %s lacks; export it without these:%s", cleat_version(),
                   list);
}

static cleat_status build(const cleat_model *model, const cleat_shape *input_shapes,
                          cleat_graph **graph) {
    if (model->info.unsupported_count > 0)
        return refuse_unsupported(model);
    for (int i = 0; input_shapes && i < model->info.input_count; i++)
        if (ct_check_shape(&input_shapes[i]) != CLEAT_OK)
            return CT_INVALID("input %d: %s", i, cleat_last_error());
    CT_TRY(cleat_graph_create(graph));
    return model->format->build(model->contents.network, input_shapes, *graph);
}

cleat_status cleat_model_create_graph(const cleat_model *model, const cleat_shape *input_shapes,
                                      cleat_graph **graph) {
    CT_REQUIRE(graph);
    *graph = NULL;
    CT_REQUIRE(model);
    cleat_status status = blame_model(model, build(model, input_shapes, graph));
    if (status != CLEAT_OK) {
        cleat_graph_destroy(*graph);
        *graph = NULL;
    }
    return status;
}

cleat_status cleat_model_compile(cleat_context *context, const cleat_model *model,
                                 const cleat_shape *input_shapes, cleat_plan **plan) {
    CT_REQUIRE(plan);
    *plan = NULL;
    CT_REQUIRE(context);
    CT_REQUIRE(model);
    cleat_graph *graph;
    CT_TRY(cleat_model_create_graph(model, input_shapes, &graph));
    cleat_status status = cleat_graph_compile(context, graph, plan);
    cleat_graph_destroy(graph);
    return status;
}
