#include "bug_report.h"

#include "common/files.h"
#include "common/system.h"

#include <errno.h>
#include <string.h>

static const char *text_of(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
}

// A folder that is one word, such as "cache", would be found in any sentence, and tells nothing.
static void hide(tool_text *text, const char *secret, const char *mask) {
    if (strlen(secret) < 2 || !strpbrk(secret, TOOL_SEPARATORS))
        return;
    tool_text hidden = {0};
    const char *rest = tool_text_string(text);
    for (const char *found; (found = strstr(rest, secret)); rest = found + strlen(secret))
        tool_append(&hidden, "%.*s%s", (int)(found - rest), rest, mask);
    tool_append(&hidden, "%s", rest);
    tool_text_free(text);
    *text = hidden;
}

static void hide_home(tool_text *text, const char *variable) {
    tool_text home = {0};
    tool_read_variable(variable, &home);
    hide(text, tool_text_string(&home), "~");
    tool_text_free(&home);
}

bool bug_report_write(const char *path, const cJSON *results, const char *cache_folder) {
    tool_text text = {0}, clean = {0};
    const cJSON *item, *device = cJSON_GetObjectItem(results, "device");
    tool_append(&text, "Cleat %s, on a %d-bit host\n\n", cleat_version(), (int)sizeof(void *) * 8);
    cJSON_ArrayForEach(item, cJSON_GetObjectItem(results, "checks")) {
        tool_append(&text, "%-8s %-18s %s\n", text_of(item, "status"), text_of(item, "name"),
                    text_of(item, "detail"));
    }
    char *limits = device ? cJSON_Print(device) : NULL;
    tool_append(&text, "\nDevice: %s\n\nLog:\n", limits ? limits : "none");
    cJSON_free(limits);
    cJSON_ArrayForEach(item, cJSON_GetObjectItem(results, "log")) {
        tool_append(&text, "%s\n", cJSON_GetStringValue(item));
    }
    hide(&text, cache_folder, "CACHE");
    hide_home(&text, "HOME");
    hide_home(&text, "USERPROFILE");
    tool_append_clean(&clean, tool_text_string(&text), TOOL_PLAIN_LINES);
    bool written = file_write(path, &clean, "", 0);
    int error = errno;
    tool_text_free(&text);
    tool_text_free(&clean);
    errno = error;
    return written;
}
