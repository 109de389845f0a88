// Measuring a whole model, from host arrays to host arrays, on random input.
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include "trial.h"

// The outputs are checked against those of the same model under the generic variants. A wrong
// result is no failure here: it shows in `row`.
tool_status model_run(const bench_settings *settings, const cleat_model *model,
                      cleat_precision precision, result *row);

#endif
