// A small bitmap font of printable ASCII.
#ifndef CLI_FONT_H
#define CLI_FONT_H

#include "common/text.h"

enum { FONT_WIDTH = 5, FONT_HEIGHT = 9 }; // The last two rows are below the line.

bool font_has_ink(char character, int x, int y);

// Appends UTF-8 text in the font's characters: Latin letters lose their marks, and others become
// '?'. Returns whether most of it can still be read.
bool font_spell(const char *text, tool_text *spelling);

#endif
