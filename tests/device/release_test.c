// The delegate in a small imitation of each release of TFLite, which takes its registration by
// value. With 32-bit pointers, a struct of the wrong size moves the arguments that follow it.
#include "base/system.h"
#include "delegate/abi.h"
#include "device/rig.h"
#include "formats/tflite/network.h"
#include "support/context.h"

#include <math.h>

enum { LENGTH = 5, IS_64_BIT = sizeof(void *) == 8 };

#define FIRST_FIELDS                                                                               \
    void (*functions[5])(void);                                                                    \
    int32_t code;                                                                                  \
    const char *name;                                                                              \
    int version

typedef struct host_layout {
    size_t pair_size, registration_offset;
    void (*replace_nodes)(void);
} host_layout;

// Each test is a process of its own.
static const host_layout *layout;
static unsigned char *pairs; // Of a node and its registration.
static ct_abi_ints *plan;
static TfLiteDelegate *delegate;
static ct_abi_partition partition;
static ct_abi_registration kernel; // As the delegate gave it.
static ct_abi_node delegated;

static int replace_nodes(ct_abi_context *context, const void *registration, size_t size,
                         const ct_abi_ints *nodes, const TfLiteDelegate *caller) {
    cr_assert_eq(caller, delegate, "the arguments after the registration are out of place");
    cr_assert_eq(nodes->count, plan->count);
    for (size_t i = sizeof kernel; i < size; i++)
        cr_assert_eq(((const unsigned char *)registration)[i], 0, "a later field is not zero");
    memcpy(&kernel, registration, sizeof kernel);
    delegated.user_data = kernel.create(context, (const char *)&partition, 0);
    return CT_ABI_OK;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define DEFINE_HOST(name, later_node_fields, later_fields)                                         \
    typedef struct {                                                                               \
        FIRST_FIELDS;                                                                              \
        later_fields                                                                               \
    } name##_registration;                                                                         \
    typedef struct {                                                                               \
        struct {                                                                                   \
            ct_abi_node first;                                                                     \
            later_node_fields                                                                      \
        } node;                                                                                    \
        name##_registration registration;                                                          \
    } name##_pair;                                                                                 \
    static int name##_replace(ct_abi_context *context, name##_registration registration,           \
                              const ct_abi_ints *nodes, TfLiteDelegate *caller) {                  \
        return replace_nodes(context, &registration, sizeof registration, nodes, caller);          \
    }                                                                                              \
    static const host_layout name = {sizeof(name##_pair), offsetof(name##_pair, registration),     \
                                     (void (*)(void))name##_replace};
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_HOST(tflite_3, , )
DEFINE_HOST(tflite_6, bool side_effect;, )
DEFINE_HOST(tflite_10, bool side_effect;, void *external;)
DEFINE_HOST(tflite_13, bool side_effect;, void *external; void *asynchronous;)
DEFINE_HOST(tflite_14, bool side_effect;, void *external; void *asynchronous; uint64_t in_place;)
DEFINE_HOST(unknown_between, bool side_effect;, void *pointers[3];)
DEFINE_HOST(unknown_larger, bool side_effect;, uint64_t words[5];)

static ct_abi_ints *list_of(int first, int count) {
    ct_abi_ints *list = ct_allocate(&rig_arena, (size_t)count + 1, sizeof(int));
    for (list->count = 0; list->count < count; list->count++)
        list->items[list->count] = first + list->count;
    return list;
}

static ct_abi_node *node_at(int index) {
    return (void *)(pairs + (size_t)index * layout->pair_size);
}

static ct_abi_registration *registration_at(int index) {
    return (void *)((unsigned char *)node_at(index) + layout->registration_offset);
}

static int get_plan(ct_abi_context *context, const ct_abi_ints **nodes) {
    (void)context;
    *nodes = plan;
    return CT_ABI_OK;
}

static int get_node(ct_abi_context *context, int index, const ct_abi_node **node,
                    const ct_abi_registration **registration) {
    (void)context;
    cr_assert_lt(index, plan->count);
    *node = node_at(index);
    *registration = registration_at(index);
    return CT_ABI_OK;
}

static int preview(ct_abi_context *context, const ct_abi_ints *nodes,
                   const ct_abi_partition **partitions, int *count) {
    (void)context;
    cr_assert_eq(nodes->count, plan->count, "the delegate refuses a node");
    *partitions = &partition;
    *count = 1;
    return CT_ABI_OK;
}

static void report_error(ct_abi_context *context, const char *format, ...) {
    (void)context;
    cr_assert_fail("the delegate reports an error: %s", format);
}

// ABS, and then NEG if there are two nodes. Node N reads tensor N and writes the next.
static ct_abi_context create_subgraph(int node_count) {
    ct_abi_tensor *tensors = CT_NEW(&rig_arena, ct_abi_tensor, node_count + 1);
    for (int i = 0; i <= node_count; i++)
        tensors[i] = (ct_abi_tensor){.type = CT_ABI_FLOAT32,
                                     .data = CT_NEW(&rig_arena, float, LENGTH),
                                     .shape = list_of(LENGTH, 1),
                                     .bytes = LENGTH * sizeof(float)};
    pairs = ct_allocate(&rig_arena, (size_t)node_count, layout->pair_size);
    for (int i = 0; i < node_count; i++) {
        *node_at(i) = (ct_abi_node){.inputs = list_of(i, 1), .outputs = list_of(i + 1, 1)};
        *registration_at(i) =
            (ct_abi_registration){.code = i ? CT_TFLITE_NEG : CT_TFLITE_ABS, .version = 1};
    }
    plan = list_of(0, node_count);
    partition = (ct_abi_partition){delegate, plan, list_of(0, 1), list_of(node_count, 1)};
    return (ct_abi_context){.tensor_count = (size_t)node_count + 1,
                            .tensors = tensors,
                            .get_execution_plan = get_plan,
                            .get_node = get_node,
                            .replace_nodes = layout->replace_nodes,
                            .preview_partitions = preview,
                            .report_error = report_error};
}

static void check_run(ct_abi_context *context) {
    static const float input[LENGTH] = {-2, 0.5F, 3, -0.25F, 7};
    memcpy(context->tensors[0].data, input, sizeof input);
    cr_assert_eq(kernel.prepare(context, &delegated), CT_ABI_OK);
    cr_assert_eq(kernel.invoke(context, &delegated), CT_ABI_OK);
    const float *output = context->tensors[plan->count].data;
    for (int i = 0; i < LENGTH; i++)
        cr_expect_eq(output[i], plan->count == 1 ? fabsf(input[i]) : -fabsf(input[i]));
}

static void load_delegate(void) {
    char reason[256];
    void *library =
        ct_library_open(CLEAT_BINARY_DIR "/libcleat_delegate.so", reason, sizeof reason);
    cr_assert_not_null(library, "%s", reason);
    TfLiteDelegate *(*create)(const char **, const char **, size_t, void (*)(const char *));
    void *address = ct_library_symbol(library, "tflite_plugin_create_delegate");
    memcpy(&create, &address, sizeof create);
    delegate = create((const char *[]){"cache_dir"},
                      (const char *[]){CLEAT_BINARY_DIR "/kernel-cache"}, 1, NULL);
    cr_assert_not_null(delegate);
}

// If the delegate takes the nodes, its result is checked too.
static bool takes_nodes(const host_layout *host, int node_count) {
    layout = host;
    kernel = (ct_abi_registration){0};
    ct_abi_context context = create_subgraph(node_count);
    cr_assert_eq(delegate->prepare(&context, delegate), CT_ABI_OK);
    if (!kernel.invoke)
        return false;
    cr_expect_str_eq(kernel.name, "Cleat");
    check_run(&context);
    kernel.destroy(&context, delegated.user_data);
    return true;
}

TestSuite(release, .init = load_delegate);

Test(release, each_size_of_registration_is_passed_as_its_host_expects) {
    cr_expect(takes_nodes(&tflite_3, 2));
    cr_expect(takes_nodes(&tflite_6, 2));
    cr_expect(takes_nodes(&tflite_10, 2));
    cr_expect(takes_nodes(&tflite_13, 2));
    cr_expect(takes_nodes(&tflite_14, 2));
}

Test(release, an_unknown_size_is_used_only_where_it_moves_no_argument) {
    cr_expect_eq(takes_nodes(&unknown_between, 2), IS_64_BIT);
    cr_expect_eq(takes_nodes(&unknown_larger, 2), IS_64_BIT);
}

Test(release, a_single_node_shows_the_size_only_in_the_oldest_hosts) {
    cr_expect(takes_nodes(&tflite_3, 1));
    cr_expect_eq(takes_nodes(&tflite_14, 1), IS_64_BIT);
}
