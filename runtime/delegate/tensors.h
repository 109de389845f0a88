// From TFLite's tensors in memory to a network's.
#ifndef CT_DELEGATE_TENSORS_H
#define CT_DELEGATE_TENSORS_H

#include "base/arena.h"
#include "delegate/abi.h"
#include "formats/tflite/allowance.h"
#include "formats/tflite/network.h"

// NULL counts as empty.
cleat_status ct_copy_ints(ct_arena *arena, const ct_abi_ints *given, ct_tflite_ints *ints);

// Fills a zeroed `tensor`, which borrows what lasts as long as the interpreter.
cleat_status ct_read_abi_tensor(ct_arena *arena, ct_tflite_allowance *allowance,
                                const ct_abi_tensor *given, ct_tflite_tensor *tensor);

#endif
