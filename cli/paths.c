#include "paths.h"

#include <ctype.h>
#include <string.h>

const char *path_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && !strchr(TOOL_SEPARATORS, name[-1]))
        name--;
    return name;
}

const char *path_extension(const char *path) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

bool path_has_extension(const char *path, const char *extensions) {
    const char *own = path_extension(path);
    if (*own++ != '.')
        return false;
    for (const char *word = extensions; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " "), same = 0;
        while (same < length && tolower((unsigned char)own[same]) == word[same])
            same++;
        if (same == length && !own[same])
            return true;
        word += length;
    }
    return false;
}

void path_join(tool_text *path, const char *folder, const char *name) {
    tool_append(path, "%s%s%s", folder, *path_name(folder) ? "/" : "", name);
}
