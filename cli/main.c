// cleat: finds the command on the command line, and hands the rest to it.
#include "commands.h"

#include <string.h>

typedef struct command {
    const char *name;
    const char *summary;
    tool_status (*run)(int argc, char **argv);
} command;

static const command commands[] = {
    {"devices", "list every OpenCL platform and device, and which one Cleat picks",
     devices_command},
    {"doctor", "find what is missing or broken, and say what to do", doctor_command},
    {"info", "show a model's inputs, outputs, operators and memory", info_command},
    {"run", "run a model on pictures or .npy arrays", run_command},
    {"tune", "find the fastest way to run a model on this device", tune_command},
};

// Without a command there is only --help or --version to answer.
static tool_status run_without_command(int argc, char **argv) {
    tool_text description = {0};
    tool_append(&description, "Runs neural networks on any OpenCL device.\n\nCommands:\n");
    for (int i = 0; i < TOOL_COUNT(commands); i++)
        tool_append(&description, "  %-8s %s\n", commands[i].name, commands[i].summary);
    tool_append(&description, "\n'cleat COMMAND --help' describes each one.");
    tool_syntax syntax = {"cleat", "COMMAND [options]", .description = description.bytes};
    tool_arguments arguments;
    tool_status status = tool_parse(&syntax, argc, argv, &arguments);
    if (status == TOOL_OK && !arguments.answered)
        status = tool_fail(TOOL_BAD_INPUT, "no command was given. Usage: %s %s\n\n%s",
                           syntax.command, syntax.usage, syntax.description);
    tool_text_free(&description);
    return status;
}

static tool_status dispatch(int argc, char **argv) {
    int position = tool_find_operand(argc, argv);
    if (!position)
        return run_without_command(argc, argv);
    const char *name = argv[position];
    memmove(argv + position, argv + position + 1, (size_t)(argc - position) * sizeof *argv);
    tool_list names = {0};
    for (int i = 0; i < TOOL_COUNT(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv);
        names.items[names.count++] = commands[i].name;
    }
    return tool_fail_unknown("cleat", "command", name, &names);
}

int main(int argc, char **argv) {
    tool_start("cleat", &argc, &argv);
    // PoCL would compile each program again for its work-group size, from which the cpu family's
    // groups of one gain nothing.
    tool_default_variable("POCL_WORK_GROUP_SPECIALIZATION", "0");
    return tool_finish(dispatch(argc, argv));
}
