// FAKECL_RECORD: kernels that are described instead of compiled and run.
#include "internal.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cJSON *start_line(const char *event, cl_kernel kernel) {
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "event", event);
    cJSON_AddNumberToObject(line, "kernel", (double)note_on(kernel)->serial);
    return line;
}

static void finish_line(cJSON *line) {
    char *text = cJSON_PrintUnformatted(line);
    if (!text)
        give_up("out of memory", "for the record");
    fprintf(stderr, "fakecl: %s\n", text);
    cJSON_free(text);
    cJSON_Delete(line);
}

cl_kernel record_kernel(cl_program program, const char *name) {
    const note *about = note_on(program);
    note first = {.device = about->device, .serial = add_to_counter("recorded kernels", 1)};
    cl_kernel kernel = adopt(malloc(1), first);
    if (!kernel)
        give_up("out of memory", "for a kernel");
    cJSON *line = start_line("create", kernel);
    cJSON_AddStringToObject(line, "name", name);
    cJSON_AddStringToObject(line, "options", about->options);
    cJSON_AddStringToObject(line, "source", about->source);
    finish_line(line);
    return kernel;
}

void record_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    cJSON *line = start_line("argument", kernel);
    cJSON_AddNumberToObject(line, "index", index);
    void *handle = NULL;
    if (value && size == sizeof handle)
        memcpy(&handle, value, size);
    size_t memory = value ? note_on(handle)->buffer_size : size;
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
