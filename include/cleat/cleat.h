// Cleat: tensor operators and neural networks on any OpenCL device.
//
// Conventions that hold in every header:
// - A call that can fail returns a cleat_status, and cleat_last_error() then names the cause and
//   the remedy. A failed call leaves its result handle NULL and its arguments as they were.
// - A handle that a call gives is the caller's, to free with its type's `_destroy`: every
//   primitive's is cleat_plan_destroy. Destroying NULL does nothing. Tensors, plans and trainers
//   keep their context alive, so handles may be destroyed in any order.
// - Descriptors are filled in through their CLEAT_* macro, which sets `struct_size` so that later
//   releases can add fields. A field left at zero takes its default. Descriptors, and all they
//   point to, are read during the call only, unless a function says otherwise.
// - C++ cannot take the address of a macro's result. There, zero a named descriptor and set its
//   `struct_size` to its size.
// - Structs and strings that Cleat returns by pointer belong to the handle they came from. The
//   structs may grow at the end in later releases, and enums may gain values: take a status that
//   you do not know for a failure.
// - Contexts are independent. A context, with its tensors and plans, serves one thread at a time.
// - Strings, paths included, are UTF-8.
#ifndef CLEAT_CLEAT_H
#define CLEAT_CLEAT_H

#include <cleat/backward.h>
#include <cleat/detect.h>
#include <cleat/device.h>
#include <cleat/graph.h>
#include <cleat/model.h>
#include <cleat/ops.h>
#include <cleat/plan.h>
#include <cleat/status.h>
#include <cleat/tensor.h>
#include <cleat/train.h>
#include <cleat/tune.h>

#endif
