#include "suite.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Small enough that two of them add up within an int.
enum { MAX_NUMBER = 1000000000 };

// Returns what follows the numbers, or NULL if they are not there.
static const char *read_numbers(const char *text, int *numbers, int count) {
    for (int i = 0; i < count; i++) {
        if (i > 0 && *text++ != ',')
            return NULL;
        char *end = NULL;
        long number = strtol(text, &end, 10);
        if (!isdigit((unsigned char)*text) || number < 1 || number > MAX_NUMBER)
            return NULL;
        numbers[i] = (int)number;
        text = end;
    }
    return text;
}

// The index of the word in `rest`, which is empty or starts with a comma, or -1.
static int read_word(const suite *kind, const char *rest) {
    if (!*rest)
        return 0;
    for (int i = 0; *rest == ',' && kind->word && kind->word(i); i++)
        if (strcmp(rest + 1, kind->word(i)) == 0)
            return i;
    return -1;
}

static tool_status fail_syntax(const suite *kind, const char *text) {
    tool_text words = {0};
    for (int i = 0; kind->word && kind->word(i); i++)
        tool_append(&words, "%s%s", i ? ", " : ", and then maybe one of: ", kind->word(i));
    tool_status status =
        tool_fail(TOOL_BAD_INPUT, "--shape '%s': %s takes %s, each from 1 to %d%s", text,
                  kind->name, kind->shape_syntax, MAX_NUMBER, tool_text_string(&words));
    tool_text_free(&words);
    return status;
}

static tool_status check_size(const char *text, const cleat_shape *shape) {
    if (cleat_shape_elements(shape) >= 0)
        return TOOL_OK;
    return tool_fail(TOOL_BAD_INPUT,
                     "--shape '%s' needs a tensor of %s, which passes Cleat's limit of about 2^31 "
                     "elements: choose a smaller shape",
                     text, tool_shape_text(shape).text);
}

tool_status suite_parse_shape(const suite *kind, const char *text, workload *work) {
    int numbers[MAX_SHAPE_NUMBERS] = {0};
    const char *rest = read_numbers(text, numbers, kind->number_count);
    int word = rest ? read_word(kind, rest) : -1;
    if (word < 0)
        return fail_syntax(kind, text);
    *work = (workload){.name = text, .quick = true};
    TOOL_TRY(kind->from_numbers(numbers, word, work));
    problem task = kind->describe(work);
    for (int i = 0; i < task.input_count + task.constant_count; i++)
        TOOL_TRY(check_size(text, &task.operands[i]));
    return check_size(text, &task.output);
}

tool_phrase suite_shape_text(const int *numbers, int count, const char *word) {
    tool_text text = {0};
    for (int i = 0; i < count; i++)
        tool_append(&text, "%s%d", i ? "," : "", numbers[i]);
    if (word)
        tool_append(&text, ",%s", word);
    tool_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s", tool_text_string(&text));
    tool_text_free(&text);
    return phrase;
}
