#include "delegate/release.h"

#include <limits.h>

// TfLiteRegistration as it has grown, each named for the first release to have it.
typedef struct registration_10 {
    ct_abi_registration first;
    void *external;
} registration_10;

typedef struct registration_13 {
    ct_abi_registration first;
    void *external, *asynchronous;
} registration_13;

typedef struct registration_14 {
    ct_abi_registration first;
    void *external, *asynchronous;
    uint64_t in_place;
} registration_14;

typedef struct roomy_registration {
    ct_abi_registration first;
    uint64_t later_fields[16];
} roomy_registration;

// TFLite keeps one array of pairs, each a node and then its registration.
ct_release ct_release_measure(ct_abi_context *context) {
    const ct_abi_node *node, *next_node;
    const ct_abi_registration *registration, *next_registration;
    context->get_node(context, 0, &node, &registration);
    if ((uintptr_t)registration - (uintptr_t)node == sizeof(ct_abi_node))
        return (ct_release){3, 5, sizeof(ct_abi_registration)};

    // Asking for a node that is not there would leave a message in the interpreter's error log.
    const ct_abi_ints *plan;
    context->get_execution_plan(context, &plan);
    if (plan->count == 1 && plan->items[0] == 0)
        return (ct_release){6, INT_MAX, 0};

    context->get_node(context, 1, &next_node, &next_registration);
    size_t size = (uintptr_t)next_node - (uintptr_t)registration;
    if (size == sizeof(ct_abi_registration))
        return (ct_release){6, 9, size};
    if (size == sizeof(registration_10))
        return (ct_release){10, 12, size};
    if (size == sizeof(registration_13))
        return (ct_release){13, 13, size};
    return (ct_release){14, INT_MAX, size};
}

// The registration is passed by value. With 32-bit pointers its size decides where the later
// arguments lie. Elsewhere they are in registers, and it only has to be large enough.
enum { SIZE_MUST_MATCH = sizeof(void *) == 4 };

cleat_status ct_release_check(const ct_release *release) {
    if (SIZE_MUST_MATCH && release->registration_size == 0)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                       "on a 32-bit host, a subgraph needs two nodes to show how TFLite is called");
    if (SIZE_MUST_MATCH
            ? release->earliest >= 14 && release->registration_size != sizeof(registration_14)
            : release->registration_size > sizeof(roomy_registration))
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "this TFLite is too new: update Cleat");
    return CLEAT_OK;
}

int ct_release_replace_nodes(const ct_release *release, ct_abi_context *context,
                             const ct_abi_registration *kernel, const ct_abi_ints *nodes,
                             TfLiteDelegate *delegate) {
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is one.
#define REPLACE_WITH(type, value)                                                                  \
    ((int (*)(ct_abi_context *, type, const ct_abi_ints *,                                         \
              TfLiteDelegate *))context->replace_nodes)(context, value, nodes, delegate)
#define REPLACE_WITH_LONGER(type) REPLACE_WITH(type, (type){.first = *kernel})
    // NOLINTEND(bugprone-macro-parentheses)
    if (!SIZE_MUST_MATCH)
        return REPLACE_WITH_LONGER(roomy_registration);
    if (release->earliest >= 14)
        return REPLACE_WITH_LONGER(registration_14);
    if (release->earliest >= 13)
        return REPLACE_WITH_LONGER(registration_13);
    if (release->earliest >= 10)
        return REPLACE_WITH_LONGER(registration_10);
    return REPLACE_WITH(ct_abi_registration, *kernel);
}
