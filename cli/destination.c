#include "destination.h"

#include "paths.h"

#include <errno.h>
#include <string.h>

static tool_status prepare_folder(const char *option, const char *folder) {
    if (!folder || file_prepare_folder(folder))
        return TOOL_OK;
    return tool_fail(TOOL_BAD_INPUT, "cannot write in the %s folder %s: %s", option, folder,
                     strerror(errno));
}

// This follows prepare_folder, since "new/../cat.png" leads nowhere until "new" is made.
static tool_status spare_input(const char *drawing, const char *input) {
    if (!drawing || !input || !tool_same_file(drawing, input))
        return TOOL_OK;
    return tool_fail(TOOL_BAD_INPUT, "--draw would overwrite %s: give it another name", input);
}

static tool_status prepare_drawing(const run_request *request) {
    const char *path = request->drawing_path, *name = path_name(path);
    if (!*name || tool_is_folder(path))
        return tool_fail(TOOL_BAD_INPUT,
                         "for one picture --draw takes a file, as in out.png; not '%s'", path);
    tool_text parent = {0};
    tool_append_bytes(&parent, path, (size_t)(name - path));
    tool_status status = prepare_folder("--draw", parent.length ? parent.bytes : ".");
    tool_text_free(&parent);
    TOOL_TRY(status);
    for (int i = 0; i < request->input_paths.count; i++)
        TOOL_TRY(spare_input(path, request->input_paths.items[i]));
    TOOL_TRY(spare_input(path, request->common.operands.items[0]));
    TOOL_TRY(spare_input(path, request->common.weights));
    return spare_input(path, request->labels_path);
}

tool_status destination_of_one(const run_request *request, destination *place) {
    if (request->drawing_path) {
        TOOL_TRY(prepare_drawing(request));
        tool_append(&place->drawing, "%s", request->drawing_path);
    }
    if (request->output_folder)
        tool_append(&place->folder, "%s", request->output_folder);
    return prepare_folder("--output", request->output_folder);
}

// "out.jpg" stands for JPEG files in the folder "out". Returns the drawings' extension.
static const char *find_drawing_folder(const char *path, tool_text *folder) {
    bool names_file = path_has_extension(path, "png jpg jpeg") && !tool_is_folder(path);
    const char *end = names_file ? path_extension(path) : path + strlen(path);
    tool_append(folder, "%.*s", (int)(end - path), path);
    return names_file ? end : ".png";
}

tool_status destination_prepare_many(const run_request *request, const char *input_folder) {
    tool_text folder = {0};
    if (request->drawing_path)
        find_drawing_folder(request->drawing_path, &folder);
    tool_status status = prepare_folder("--draw", folder.bytes);
    if (status == TOOL_OK)
        status = spare_input(folder.bytes, input_folder);
    tool_text_free(&folder);
    return status == TOOL_OK ? prepare_folder("--output", request->output_folder) : status;
}

tool_status destination_among_many(const run_request *request, const char *name,
                                   const char *input_path, destination *place) {
    if (request->drawing_path) {
        tool_text folder = {0};
        const char *extension = find_drawing_folder(request->drawing_path, &folder);
        path_join(&place->drawing, folder.bytes, name);
        tool_append(&place->drawing, "%s", extension);
        tool_text_free(&folder);
    }
    if (request->output_folder)
        path_join(&place->folder, request->output_folder, name);
    TOOL_TRY(spare_input(place->drawing.bytes, input_path)); // It may be a link to there.
    return prepare_folder("--output", place->folder.bytes);
}

void destination_free(destination *place) {
    tool_text_free(&place->drawing);
    tool_text_free(&place->folder);
}
