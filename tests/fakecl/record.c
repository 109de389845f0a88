// FAKECL_RECORD: kernels that are described instead of compiled and run.
#include "internal.h"

static cJSON *start_line(const char *event, cl_kernel kernel) {
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "event", event);
    cJSON_AddNumberToObject(line, "kernel", (double)note_on(kernel)->serial);
    return line;
}

static void finish_line(cJSON *line) {
    char *printed = cJSON_PrintUnformatted(line);
    if (!printed)
        give_up("out of memory", "for the record");
    fprintf(stderr, "fakecl: %s\n", printed);
    cJSON_free(printed);
    cJSON_Delete(line);
}

void record_kernel(cl_kernel kernel, const char *source) {
    note *about = note_on(kernel);
    about->serial = add_to_counter("recorded kernels", 1);
    cJSON *line = start_line("create", kernel);
    cJSON_AddStringToObject(line, "name", about->name);
    cJSON_AddStringToObject(line, "options", about->options);
    cJSON_AddStringToObject(line, "source", source);
    finish_line(line);
}

void record_argument(cl_kernel kernel, cl_uint index, const argument *given, const void *value) {
    cJSON *line = start_line("argument", kernel);
    cJSON_AddNumberToObject(line, "index", index);
    size_t size = given->size;
    size_t memory = given->buffer ? note_on(given->buffer)->buffer_size : value ? 0 : size;
    if (memory) {
        cJSON_AddNumberToObject(line, "value", (double)memory);
    } else {
        cJSON *bytes = cJSON_AddArrayToObject(line, "value");
        for (size_t i = 0; i < size; i++)
            cJSON_AddItemToArray(bytes, cJSON_CreateNumber(((const unsigned char *)value)[i]));
    }
    finish_line(line);
}

void record_launch(cl_kernel kernel, const size_t *offset, const size_t *global,
                   const size_t *local) {
    cJSON *line = start_line("launch", kernel);
    cJSON_AddNumberToObject(line, "end", (double)((offset ? *offset : 0) + *global));
    cJSON_AddNumberToObject(line, "group_size", local ? (double)*local : 0);
    finish_line(line);
}
