#include "picture_list.h"

#include "paths.h"
#include "picture.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

// A file with a picture's name is one, even if it cannot be decoded, so that it gets reported.
static bool is_picture(const char *path) {
    enum { MAGIC_SIZE = 8 };
    if (path_has_extension(path, "png jpg jpeg bmp gif tif tiff webp heic heif avif jxl"))
        return true;
    FILE *stream = path_has_extension(path, "txt") ? NULL : tool_fopen(path, "rb");
    if (!stream)
        return false;
    char start[MAGIC_SIZE + 1] = "";
    file_reader file = {
        .path = path, .contents = {.bytes = start, .length = fread(start, 1, MAGIC_SIZE, stream)}};
    fclose(stream);
    return picture_recognise(&file);
}

static void consider(const char *name, void *user) {
    picture_list *list = user;
    if (name[0] == '.') // Hidden, as are the "._cat.jpg" that macOS leaves.
        return;
    listed_picture item = {0};
    path_join(&item.path, list->folder, name);
    if (!is_picture(item.path.bytes)) {
        list->other_files++;
        tool_text_free(&item.path);
        return;
    }
    tool_append(&item.name, "%.*s", (int)(path_extension(name) - name), name);
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->items = tool_reallocate(list->items, (size_t)list->capacity, sizeof *list->items);
    }
    list->items[list->count++] = item;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const listed_picture *)a)->path.bytes, ((const listed_picture *)b)->path.bytes);
}

// As a file system that ignores case would.
static int compare_names(const void *a, const void *b) {
    const char *first = ((const listed_picture *)a)->name.bytes,
               *second = ((const listed_picture *)b)->name.bytes;
    while (*first && tolower((unsigned char)*first) == tolower((unsigned char)*second)) {
        first++;
        second++;
    }
    return tolower((unsigned char)*first) - tolower((unsigned char)*second);
}

// All keep their extensions or none does, since "cat.png" is also the start of "cat.png.jpg".
static void make_names_differ(picture_list *list) {
    qsort(list->items, (size_t)list->count, sizeof *list->items, compare_names);
    bool shared = false;
    for (int i = 1; i < list->count; i++)
        shared |= compare_names(&list->items[i - 1], &list->items[i]) == 0;
    for (int i = 0; shared && i < list->count; i++)
        tool_append(&list->items[i].name, "%s", path_extension(list->items[i].path.bytes));
}

tool_status picture_list_read(const char *folder, picture_list *list) {
    *list = (picture_list){.folder = folder};
    if (!tool_list_files(folder, consider, list))
        return tool_fail(TOOL_BAD_INPUT, "cannot read the folder %s: %s", folder, strerror(errno));
    if (list->count == 0)
        return tool_fail(TOOL_BAD_INPUT,
                         "the folder %s has no PNG, JPEG or BMP files, and the folders in it are "
                         "not searched: name the one that holds the pictures",
                         folder);
    if (list->other_files)
        tool_note("%d file%s in %s %s left out", list->other_files,
                  list->other_files == 1 ? "" : "s", folder,
                  list->other_files == 1 ? "is no picture, and is" : "are no pictures, and are");
    make_names_differ(list);
    qsort(list->items, (size_t)list->count, sizeof *list->items, compare_paths);
    return TOOL_OK;
}

void picture_list_free(picture_list *list) {
    for (int i = 0; i < list->count; i++) {
        tool_text_free(&list->items[i].path);
        tool_text_free(&list->items[i].name);
    }
    free(list->items);
}
