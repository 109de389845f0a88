// The check of a candidate against the generic one, before its first use on a device and driver.
#ifndef CT_GRAPH_CHECK_H
#define CT_GRAPH_CHECK_H

#include "graph/probe.h"

// Gives CLEAT_ERROR_COMPILER if the trial's programs fail at launch or give wrong results, now or
// by an earlier verdict. Where nothing can be shown, they pass.
cleat_status ct_check_candidate(const ct_trial *trial);

// A context in the precision f16 changes to f32, with a warning, if its device cannot even load and
// store halves. That takes no extension, so the generic variants rely on it.
cleat_status ct_check_halves(cleat_context *context);

#endif
