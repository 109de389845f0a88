// docs/operators.md is written from the lowering tables, by this test.
#include "base/file.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/tflite/operators.h"

#include <criterion/criterion.h>

#include <stdlib.h>
#include <string.h>

#define PAGE CLEAT_SOURCE_DIR "/docs/operators.md"
#define COMMAND "CLEAT_WRITE_DOCS=1 build/cleat-tests --filter 'docs/*'"

static const char introduction[] =
    "# TFLite operators\n"
    "\n"
    "The file reader and the delegate take these operators. [Models](models.md) has the rules that "
    "hold\nfor all of them. The types are those of an operator's main input. *Quantised* stands "
    "for "
    "uint8, int8\nand int16 with a scale, and the other integer types have none.\n"
    "\n"
    "This page is generated from the lowering tables:\n"
    "\n"
    "```sh\n" COMMAND "\n```\n"
    "\n"
    "| Operator | Types | Notes |\n"
    "|---|---|---|\n";

typedef struct row {
    const char *name;
    const ct_tflite_rule *rule;
} row;

static char page[1 << 16];

static void write_row(const row *entry) {
    static const struct {
        ct_tflite_operand types;
        const char *name;
    } names[] = {
        {CT_TFLITE_FLOAT32, "float32"},
        {CT_TFLITE_FLOAT16, "float16"},
        {CT_TFLITE_QUANTISED, "quantised"},
        {CT_TFLITE_QUANTISED_UINT8, "quantised uint8"},
        {CT_TFLITE_QUANTISED_INT8, "quantised int8"},
        {CT_TFLITE_QUANTISED_INT16, "quantised int16"},
        {CT_TFLITE_QUANTISED_INT32, "quantised int32"},
        {CT_TFLITE_QUANTISED_INT64, "quantised int64"},
        {CT_TFLITE_UINT8, "uint8"},
        {CT_TFLITE_INT8, "int8"},
        {CT_TFLITE_INT16, "int16"},
        {CT_TFLITE_INT32, "int32"},
        {CT_TFLITE_INT64, "int64"},
        {CT_TFLITE_BOOL, "bool"},
        {CT_TFLITE_COMPLEX64, "complex64"},
    };
    ct_tflite_operand left = entry->rule->types;
    cr_assert_neq(left, 0, "%s lists no types", entry->name);
    ct_append(page, sizeof page, "| `%s` |", entry->name);
    for (int i = 0; i < CT_COUNT(names); i++) {
        if ((left & names[i].types) != names[i].types)
            continue;
        left &= ~names[i].types;
        ct_append(page, sizeof page, " %s%s", names[i].name, left ? "," : "");
    }
    cr_assert_eq(left, 0, "%s has a type without a name", entry->name);
    const char *notes = entry->rule->notes;
    ct_append(page, sizeof page, " | %s%s|\n", notes ? notes : "", notes ? " " : "");
}

static int compare_rows(const void *a, const void *b) {
    return strcmp(((const row *)a)->name, ((const row *)b)->name);
}

static void write_page(void) {
    row rows[CT_TFLITE_BUILTIN_COUNT];
    size_t count = 0;
    for (int code = 0; code < CT_TFLITE_BUILTIN_COUNT; code++) {
        const ct_tflite_rule *rule = ct_tflite_find_rule(code, "");
        if (rule)
            rows[count++] = (row){ct_tflite_builtin_name(code), rule};
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    ct_append(page, sizeof page, "%s", introduction);
    for (size_t i = 0; i < count; i++)
        write_row(&rows[i]);
    for (const ct_tflite_special_rule *special = ct_tflite_special_rules; special->rule.lower;
         special++)
        if (special->code == CT_TFLITE_CUSTOM)
            write_row(&(row){special->custom_name, &special->rule});
    cr_assert_lt(strlen(page), sizeof page - 1, "the page has outgrown its buffer");
}

Test(docs, the_page_of_operators_follows_the_tables) {
    write_page();
    if (getenv("CLEAT_WRITE_DOCS"))
        cr_assert_eq(ct_write_file(PAGE, page, strlen(page)), CLEAT_OK, "%s", cleat_last_error());
    ct_arena arena = {0};
    void *found;
    size_t size;
    cr_assert_eq(ct_read_file(&arena, PAGE, sizeof page, &found, &size), CLEAT_OK, "%s",
                 cleat_last_error());
    cr_expect(size == strlen(page) && memcmp(found, page, size) == 0,
              "docs/operators.md is stale: run " COMMAND);
    ct_arena_free(&arena);
}
