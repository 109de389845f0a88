// The record of broken rules, which outlasts whatever the caller does about the error.
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>

cl_int break_rule(cl_int code, const char *rule, const char *format, ...) {
    add_to_counter("broken rules", 1);
    add_to_counter(rule, 1);
    const char *path = setting("FAKECL_RULE_LOG");
    if (!path)
        return code;
    char detail[2000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    FILE *log = fopen(path, "a");
    if (!log)
        give_up("cannot write FAKECL_RULE_LOG", path);
    fprintf(log, "%s: %s\n", rule, detail);
    fclose(log);
    return code;
}
