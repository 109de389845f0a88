// Running networks on the device and holding the results against the reference.
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include "support/context.h"
#include "support/names.h"
#include "support/network.h"

// A watched context with the precision that the network was made for.
cleat_context *network_context_create(const network *net, const char *family);
cleat_plan *checked_plan_create(const network *net, cleat_context *context);

// Runs the plan once on new guarded views, and describes the first thing wrong with an output, an
// input or a guard, or returns NULL. The text lasts until the next call.
const char *run_fault(const network *net, cleat_context *context, cleat_plan *plan, int guard);

// Runs the plan with guards, and again on buffers that are just large enough, where a memory
// checker sees every read beyond a tensor. A fault fails the test, which goes on.
bool check_plan(const network *net, cleat_context *context, cleat_plan *plan);

// The same for a plan that must use the candidate of that name.
bool check_candidate(const network *net, cleat_context *context, const char *name);
// Checks a plan for every candidate of every layer, and adds their variants to `variants`.
bool check_every_candidate(const network *net, cleat_context *context, name_set *variants);

// Checks the plan that each family makes by itself, and then destroys the network. Unless it is
// NULL, `layers` must be the plan's operators, as "conv2d+relu pool2d".
void check_and_destroy(network *net, const char *layers);
// The same for one family, leaving the network.
bool check_family(const network *net, const char *family, const char *layers);
// The same for the families up to NULL. Their first output must also be, bit for bit, what it is
// once the values `between` are outputs too, and so are not fused away.
void check_same_as_unfused(network *net, const char *const *families, const char *layers,
                           operand_list between);
#define FAMILIES(...) ((const char *const[]){__VA_ARGS__, NULL})

// Runs the plan from host arrays and returns its first output, which lasts as long as the network.
const void *run_from_host(network *net, cleat_plan *plan);
cleat_status try_from_host(network *net, cleat_plan *plan, const void **first_output);

cleat_memory_info plan_memory(const cleat_plan *plan);

#endif
