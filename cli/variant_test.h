// Layers that between them reach every variant of a family. The library judges each, in a context
// that checks variants.
#ifndef CLI_VARIANT_TEST_H
#define CLI_VARIANT_TEST_H

#include "common/tool.h"

// The names of the layers, from index 0 until NULL.
const char *variant_test_name(int index);
cleat_precision variant_test_precision(int index);

typedef void variant_listener(const char *candidate, bool usable, void *user);

// Tries the best candidate of each of the layer's variants but the generic one, or else every tile.
cleat_status variant_test_run(cleat_context *context, int index, bool every_tile,
                              variant_listener *listener, void *user);

#endif
