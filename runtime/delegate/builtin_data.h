// From the struct into which TFLite has parsed an operator's options to Cleat's own.
#ifndef CT_DELEGATE_BUILTIN_DATA_H
#define CT_DELEGATE_BUILTIN_DATA_H

#include "delegate/release.h"
#include "formats/tflite/network.h"

// Fills zeroed `options`, which may point into `data`. Whatever it cannot be sure to have read
// rightly sets `options->unknown`.
void ct_read_builtin_data(const ct_release *release, const ct_abi_registration *registration,
                          const void *data, ct_tflite_options *options);

#endif
