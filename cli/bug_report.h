// What `cleat doctor` found, as a file to attach to a bug.
#ifndef CLI_BUG_REPORT_H
#define CLI_BUG_REPORT_H

#include "common/tool.h"

// `results` is the command's JSON object. The cache folder, which may be "", and the user's home
// are left out wherever they are named. On failure errno says why.
bool bug_report_write(const char *path, const cJSON *results, const char *cache_folder);

#endif
