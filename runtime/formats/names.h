// Names that come from a file, made safe for messages, JSON and terminals.
#ifndef CT_FORMATS_NAMES_H
#define CT_FORMATS_NAMES_H

#include "base/arena.h"

// Short enough that a message can quote a few names whole.
enum { CT_LONGEST_NAME = 1000 };

// Copies the bytes as valid UTF-8, cut between characters to CT_LONGEST_NAME bytes. Each stray
// byte, control character and mark that reorders text becomes '?'. NULL when memory runs out.
char *ct_plain_name(ct_arena *arena, const uint8_t *bytes, size_t size);

#endif
