// Command lines, read from a table. Every command also takes --device, --precision, --json, --help
// and --version. A value follows its flag, or an '='. After "--" everything is an operand.
#ifndef TOOL_OPTIONS_H
#define TOOL_OPTIONS_H

#include "report.h"

enum { TOOL_LIST_SIZE = 256 };

typedef struct tool_list {
    const char *items[TOOL_LIST_SIZE];
    int count;
} tool_list;

// One of the four pointers says what the option takes and where that goes.
typedef struct tool_option {
    const char *name;       // "--input"
    const char *value_name; // "FILE", or NULL with `flag`.
    const char *help;
    bool *flag;
    const char **string;
    int *count;      // From 1 to a million.
    tool_list *list; // The option may be repeated.
} tool_option;

// Whether a command has the option --weights, and whether a Darknet model can do without.
typedef enum tool_weights { TOOL_NO_WEIGHTS, TOOL_TAKES_WEIGHTS, TOOL_NEEDS_WEIGHTS } tool_weights;

typedef struct tool_syntax {
    const char *command;     // "cleat run"
    const char *usage;       // What follows the command, as "MODEL [options]".
    const char *description; // For --help.
    const tool_option *options;
    int option_count;
    int max_operands;
    tool_weights weights;
} tool_syntax;

typedef struct tool_arguments {
    tool_list operands;
    const char *device;  // NULL without --device.
    const char *weights; // NULL without --weights.
    cleat_precision precision;
    bool own_kernels_only; // No option sets it: a tool may, for tool_open_context.
    bool answered;         // --help or --version was printed, and nothing is left to do.
} tool_arguments;

// Reads argv[1] onwards.
tool_status tool_parse(const tool_syntax *syntax, int argc, char **argv, tool_arguments *arguments);

// The index of the first argument that is neither a flag nor a common option's value, or 0.
int tool_find_operand(int argc, char **argv);

// Reports `word` as an unknown `kind` ("command"), and suggests the nearest of `names` if one is
// near, or else `command --help`.
tool_status tool_fail_unknown(const char *command, const char *kind, const char *word,
                              const tool_list *names);

// As --precision takes it.
const char *tool_precision_name(cleat_precision precision);

#endif
