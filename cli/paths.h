// The parts of a path.
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include "common/tool.h"

// What follows the last separator.
const char *path_name(const char *path);
// From the name's last dot on, or the "" at the path's end.
const char *path_extension(const char *path);
// Whether that is, in either case, one of `extensions`, as "jpg jpeg".
bool path_has_extension(const char *path, const char *extensions);
// Appends the folder, a separator unless it ends with one, and the name.
void path_join(tool_text *path, const char *folder, const char *name);

#endif
