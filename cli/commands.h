// The commands. Each gets the command line without its own name.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "common/tool.h"

tool_status devices_command(int argc, char **argv);
tool_status doctor_command(int argc, char **argv);
tool_status info_command(int argc, char **argv);
tool_status run_command(int argc, char **argv);
tool_status tune_command(int argc, char **argv);

#endif
