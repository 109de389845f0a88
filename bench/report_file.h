// The file of --report: the results, and all that is known of the device that gave them.
#ifndef BENCH_REPORT_FILE_H
#define BENCH_REPORT_FILE_H

#include "trial.h"

// Fails if `path` could not be written, so that minutes of measuring are not lost.
tool_status report_file_check(const char *path);
// Writes the whole file, or leaves `path` as it was.
tool_status report_file_write(const char *path, const bench_settings *settings,
                              const cJSON *results);

#endif
