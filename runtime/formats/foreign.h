// Files that people take for models.
#ifndef CT_FORMATS_FOREIGN_H
#define CT_FORMATS_FOREIGN_H

#include <stddef.h>

// For a file that no reader knows: what it seems to be, and what to do about it.
const char *ct_explain_foreign_file(const void *bytes, size_t size);
// The same for one that was meant to be a Darknet cfg.
const char *ct_explain_foreign_cfg(const void *bytes, size_t size);

#endif
