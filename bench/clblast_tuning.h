// Giving CLBlast the parameters that its own tuners found.
#ifndef BENCH_CLBLAST_TUNING_H
#define BENCH_CLBLAST_TUNING_H

#include "clblast.h"
#include "common/tool.h"

// Reads the tuners' JSON files, and keeps the fastest for each kernel, as
// {KERNEL: {"ms", "parameters": {NAME: value}}}. With no files the result is NULL. Delete it even
// after a failure.
tool_status clblast_tuning_read(const tool_list *paths, cJSON **tuning);

// `routines` is NULL if CLBlast is not in use, which is a failure.
tool_status clblast_tuning_apply(const cJSON *tuning, const clblast *routines,
                                 const cleat_context *context);

#endif
