#include "options.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COUNT = 1000000, MAX_WORD = 40 };

enum { DEVICE, PRECISION, JSON, HELP, VERSION, COMMON_COUNT };
static const tool_option common_options[COMMON_COUNT] = {
    [DEVICE] = {.name = "--device",
                .value_name = "SELECTOR",
                .help = "an index from 'cleat devices', gpu, cpu, or part of a name"},
    [PRECISION] = {.name = "--precision",
                   .value_name = "f32|f16",
                   .help = "f16 halves the memory of a float model (default: f32)"},
    [JSON] = {.name = "--json", .help = "print one JSON object; notes go to stderr"},
    [HELP] = {.name = "--help", .help = "print this help"},
    [VERSION] = {.name = "--version", .help = "print the version"},
};

typedef struct parser {
    const tool_syntax *syntax;
    tool_option options[TOOL_LIST_SIZE]; // The command's own, then the common ones.
    bool seen[TOOL_LIST_SIZE];
    int option_count;
    char **next, **end;
} parser;

// Insertions, deletions, replacements and swaps of neighbours, for words under MAX_WORD bytes.
static int edit_distance(const char *a, const char *b) {
    int distance[MAX_WORD][MAX_WORD] = {{0}};
    int rows = (int)strlen(a);
    int columns = (int)strlen(b);
    if (rows >= MAX_WORD || columns >= MAX_WORD)
        return MAX_WORD;
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            int best = i && j ? distance[i - 1][j - 1] + (a[i - 1] != b[j - 1]) : i + j;
            if (i && distance[i - 1][j] < best)
                best = distance[i - 1][j] + 1;
            if (j && distance[i][j - 1] < best)
                best = distance[i][j - 1] + 1;
            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (swapped && distance[i - 2][j - 2] < best)
                best = distance[i - 2][j - 2] + 1;
            distance[i][j] = best;
        }
    }
    return distance[rows][columns];
}

tool_status tool_fail_unknown(const char *command, const char *kind, const char *word,
                              const tool_list *names) {
    const char *typed = word + strspn(word, "-");
    size_t length = strlen(typed);
    const char *nearest = NULL;
    int least = length > 4 ? 3 : 2;
    for (int i = 0; i < names->count; i++) {
        const char *name = names->items[i] + strspn(names->items[i], "-");
        bool shortened = length > 0 && strncmp(name, typed, length) == 0;
        int distance = shortened ? 1 : edit_distance(typed, name);
        if (distance < least) {
            least = distance;
            nearest = names->items[i];
        }
    }
    if (nearest)
        return tool_fail(TOOL_BAD_INPUT, "unknown %s '%s': did you mean '%s'?", kind, word,
                         nearest);
    return tool_fail(TOOL_BAD_INPUT, "unknown %s '%s': see '%s --help'", kind, word, command);
}

static bool is_flag(const char *argument) {
    return argument[0] == '-' && argument[1] != '\0';
}

static tool_status fail_unknown_option(const parser *state, const char *argument) {
    tool_list names = {0};
    for (int i = 0; i < state->option_count; i++)
        names.items[names.count++] = state->options[i].name;
    char word[2 * MAX_WORD];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(argument, "="), argument);
    return tool_fail_unknown(state->syntax->command, "option", word, &names);
}

static tool_status store_value(const tool_option *option, const char *value) {
    if (option->string) {
        *option->string = value;
    } else if (option->count) {
        char *end = NULL;
        long number = strtol(value, &end, 10);
        if (*end || number < 1 || number > MAX_COUNT)
            return tool_fail(TOOL_BAD_INPUT, "%s takes a whole number from 1 to %d, not '%s'",
                             option->name, MAX_COUNT, value);
        *option->count = (int)number;
    } else if (option->list->count < TOOL_LIST_SIZE) {
        option->list->items[option->list->count++] = value;
    } else {
        return tool_fail(TOOL_BAD_INPUT, "%s may be given at most %d times", option->name,
                         TOOL_LIST_SIZE);
    }
    return TOOL_OK;
}

static tool_status read_option(parser *state, const char *argument) {
    size_t length = strcspn(argument, "=");
    int index = 0;
    for (; index < state->option_count; index++) {
        const char *name = state->options[index].name;
        if (strlen(name) == length && strncmp(name, argument, length) == 0)
            break;
    }
    if (index == state->option_count)
        return fail_unknown_option(state, argument);
    const tool_option *option = &state->options[index];
    const char *value = argument[length] ? argument + length + 1 : NULL;
    if (option->flag) {
        *option->flag = true;
        return value ? tool_fail(TOOL_BAD_INPUT, "%s takes no value", option->name) : TOOL_OK;
    }
    // One dash may start a value, as in "--range -1,1".
    if (!value && state->next < state->end && strncmp(*state->next, "--", 2) != 0)
        value = *state->next++;
    if (!value || !*value)
        return tool_fail(TOOL_BAD_INPUT, "%s needs a value: %s %s", option->name, option->name,
                         option->value_name);
    if (state->seen[index] && !option->list)
        return tool_fail(TOOL_BAD_INPUT, "%s is given twice: keep one", option->name);
    state->seen[index] = true;
    return store_value(option, value);
}

static tool_status read_arguments(parser *state, tool_list *operands) {
    bool flags_ended = false;
    while (state->next < state->end) {
        const char *argument = *state->next++;
        if (!flags_ended && strcmp(argument, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && is_flag(argument))
            TOOL_TRY(read_option(state, argument));
        else if (operands->count < state->syntax->max_operands)
            operands->items[operands->count++] = argument;
        else
            return tool_fail(TOOL_BAD_INPUT, "unexpected argument '%s'. Usage: %s %s", argument,
                             state->syntax->command, state->syntax->usage);
    }
    return TOOL_OK;
}

static void print_answer(const char *key, const char *prefix, const char *answer) {
    cJSON *results = cJSON_CreateObject();
    cJSON_AddStringToObject(results, key, answer);
    tool_print_json(results);
    tool_print("%s%s%s\n", prefix, *prefix ? " " : "", answer);
}

static void print_help(const parser *state) {
    const tool_syntax *syntax = state->syntax;
    tool_text help = {0};
    tool_append(&help, "Usage: %s %s\n\n%s\n\nOptions:", syntax->command, syntax->usage,
                syntax->description);
    for (int i = 0; i < state->option_count; i++) {
        const tool_option *option = &state->options[i];
        char form[2 * MAX_WORD];
        snprintf(form, sizeof form, "%s %s", option->name,
                 option->value_name ? option->value_name : "");
        tool_append(&help, "\n  %-19s  %s", form, option->help);
    }
    print_answer("help", "", tool_text_string(&help));
    tool_text_free(&help);
}

// Help and the version are answered whatever else is on the line.
static bool answer_question(const parser *state) {
    for (char **argument = state->next; argument < state->end; argument++) {
        if (strcmp(*argument, "--") == 0)
            break;
        if (strcmp(*argument, "--help") == 0 || strcmp(*argument, "-h") == 0) {
            print_help(state);
            return true;
        }
        if (strcmp(*argument, "--version") == 0) {
            print_answer("version", tool_program(), cleat_version());
            return true;
        }
    }
    return false;
}

const char *tool_precision_name(cleat_precision precision) {
    return precision == CLEAT_PRECISION_F16 ? "f16" : "f32";
}

static tool_status read_precision(const char *name, cleat_precision *precision) {
    *precision = strcmp(name, "f16") == 0 ? CLEAT_PRECISION_F16 : CLEAT_PRECISION_F32;
    if (strcmp(name, tool_precision_name(*precision)) == 0)
        return TOOL_OK;
    return tool_fail(TOOL_BAD_INPUT, "--precision takes f32 or f16, not '%s'", name);
}

tool_status tool_parse(const tool_syntax *syntax, int argc, char **argv,
                       tool_arguments *arguments) {
    *arguments = (tool_arguments){0};
    const char *precision = "f32";
    parser state = {.syntax = syntax, .next = argv + 1, .end = argv + argc};
    for (int i = 0; i < syntax->option_count; i++)
        state.options[state.option_count++] = syntax->options[i];
    if (syntax->weights != TOOL_NO_WEIGHTS)
        state.options[state.option_count++] = (tool_option){
            "--weights", "FILE", "the weights of a Darknet .cfg", .string = &arguments->weights};
    tool_option *common = state.options + state.option_count;
    memcpy(common, common_options, sizeof common_options);
    state.option_count += COMMON_COUNT;
    bool handled_earlier = false;
    common[DEVICE].string = &arguments->device;
    common[PRECISION].string = &precision;
    common[JSON].flag = common[HELP].flag = common[VERSION].flag = &handled_earlier;

    arguments->answered = answer_question(&state);
    if (arguments->answered)
        return TOOL_OK;
    TOOL_TRY(read_arguments(&state, &arguments->operands));
    return read_precision(precision, &arguments->precision);
}

int tool_find_operand(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (!is_flag(argv[i]))
            return i;
        if (strcmp(argv[i], common_options[DEVICE].name) == 0 ||
            strcmp(argv[i], common_options[PRECISION].name) == 0)
            i++;
    }
    return 0;
}
