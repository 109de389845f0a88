// What the command-line tools share. A tool's main is:
//
//     tool_start("cleat-bench", &argc, &argv);
//     return tool_finish(do_the_work(argc, argv));
#ifndef TOOL_TOOL_H
#define TOOL_TOOL_H

#include "context.h"
#include "options.h"
#include "report.h"
#include "statistics.h"
#include "system.h"
#include "table.h"
#include "text.h"

#endif
