// What the fuzz targets share. Each file with LLVMFuzzerTestOneInput is one target.
#ifndef FUZZ_SUPPORT_H
#define FUZZ_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Unlike assert, it holds in release builds.
#define EXPECT(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

// A folder of this process's own, which goes at exit.
const char *fuzz_folder(void);
// Replaces the file at `path`, or with NULL one in that folder, and returns its path.
const char *fuzz_save(const char *path, const void *data, size_t size);
// A file's contents, from malloc, with no byte to spare.
uint8_t *fuzz_load(const char *path, size_t *size);

// Reads every byte, so that AddressSanitizer checks them all, and returns their sum.
unsigned fuzz_touch(const void *data, size_t size);
void fuzz_touch_text(const char *text);

#endif
