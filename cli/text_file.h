// Reading text in the encodings that editors and shells save it in.
#ifndef CLI_TEXT_FILE_H
#define CLI_TEXT_FILE_H

#include "common/tool.h"

// Appends a file in UTF-8, UTF-16 with a byte order mark, or Windows-1252 to `text` as UTF-8, with
// a line feed for every kind of line end. `kind` is for messages, as "a list of labels".
tool_status text_file_read(const char *path, const char *kind, tool_text *text);

#endif
