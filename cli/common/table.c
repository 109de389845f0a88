#include "table.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMN_GAP = 2 };

void tool_table_cell(tool_table *table, const char *format, ...) {
    tool_text cell = {0};
    va_list arguments;
    va_start(arguments, format);
    tool_append_list(&cell, format, arguments);
    va_end(arguments);
    tool_append_clean(&table->cells, tool_text_string(&cell), TOOL_PLAIN);
    tool_append(&table->cells, "\n");
    tool_text_free(&cell);
}

void tool_table_headings(tool_table *table, const char *headings) {
    do {
        int length = (int)strcspn(headings, "|");
        tool_table_cell(table, "%.*s", length, headings);
        headings += length;
    } while (*headings++);
}

static int characters_in(const char *cell) {
    int count = 0;
    for (; *cell != '\n'; cell++)
        count += (*cell & 0xC0) != 0x80;
    return count;
}

void tool_table_print(tool_table *table) {
    size_t column_count = strlen(table->columns);
    int *widths = tool_allocate(column_count, sizeof *widths);
    const char *cells = tool_wants_json() ? "" : tool_text_string(&table->cells);
    size_t column = 0;
    for (const char *cell = cells; *cell; cell = strchr(cell, '\n') + 1) {
        if (characters_in(cell) > widths[column])
            widths[column] = characters_in(cell);
        column = column + 1 < column_count ? column + 1 : 0;
    }
    column = 0;
    int spaces = table->indent; // Owed before the next text, so that no line ends in a space.
    for (const char *cell = cells; *cell; cell = strchr(cell, '\n') + 1) {
        int slack = widths[column] - characters_in(cell);
        bool right = table->columns[column] == 'r';
        spaces += right ? slack : 0;
        if (*cell != '\n') {
            printf("%*s%.*s", spaces, "", (int)strcspn(cell, "\n"), cell);
            spaces = 0;
        }
        spaces += (right ? 0 : slack) + COLUMN_GAP;
        if (++column == column_count) {
            putchar('\n');
            column = 0;
            spaces = table->indent;
        }
    }
    free(widths);
    tool_text_free(&table->cells);
}
