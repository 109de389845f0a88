// Tables on stdout, with each column as wide as its widest cell.
#ifndef TOOL_TABLE_H
#define TOOL_TABLE_H

#include "text.h"

// Starts as {.columns = "llr"}: a letter for each column, aligned left or right.
typedef struct tool_table {
    const char *columns;
    int indent;
    tool_text cells; // Each ends with a line feed.
} tool_table;

// Adds the next cell. Rows fill from left to right.
void tool_table_cell(tool_table *table, const char *format, ...) TOOL_PRINTF(2, 3);
// Adds a row of headings, separated by '|'.
void tool_table_headings(tool_table *table, const char *headings);
// Prints the table, unless --json was given, and frees its cells.
void tool_table_print(tool_table *table);

#endif
