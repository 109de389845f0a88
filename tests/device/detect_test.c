// What only the C API's decoder offers. The command's tests check its arithmetic.
#include "device/rig.h"

#include <math.h>

// Two cells side by side, with one anchor of 1.5 x 1 and two classes.
static const char detector[] =
    "[net]\nwidth=2\nheight=1\nchannels=7\n[activation]\nactivation=linear\n"
    "[yolo]\nclasses=2\nanchors=1.5,1\nnew_coords=1\n";

// A batch of two. The first picture's boxes overlap by 0.2, and the second has only one.
static float values[2][2][7] = {
    {{0.5F, 0.5F, 0.5F, 0.5F, 1, 0.9F, 0.3F}, {0.5F, 0.5F, 0.5F, 0.5F, 1, 0.8F, 0}},
    {{0.5F, 0.5F, 0.5F, 0.5F, 0, 1, 1}, {0.5F, 0.5F, 0.5F, 0.25F, 0.5F, 0, 1}}};

static cleat_context *context;
static cleat_model *model;
static cleat_plan *plan;
static cleat_detection_list *list;

static void open_model(const char *cfg) {
    static const int32_t header[5] = {0, 2, 0};
    ASSERT_OK(cleat_model_open(&CLEAT_MODEL(.data = cfg, .size = strlen(cfg),
                                            .weights_data = header, .weights_size = sizeof header),
                               &model));
}

static void start(void) {
    rig_start();
    context = rig_context("generic");
    open_model(detector);
    ASSERT_OK(cleat_model_compile(context, model, &CLEAT_SHAPE(2, 1, 2, 7), &plan));
}

static void stop(void) {
    cleat_detection_list_destroy(list);
    cleat_plan_destroy(plan);
    cleat_model_destroy(model);
    cleat_context_destroy(context);
    rig_stop();
}

TestSuite(detect, .init = start, .fini = stop);

static cleat_status decode(const cleat_detect_desc *desc) {
    cleat_detection_list_destroy(list);
    return cleat_detection_list_create(model, plan, (void *[]){values}, desc, &list);
}

static const char *found(const cleat_detect_desc *desc) {
    ASSERT_OK(decode(desc));
    const char *text = "";
    for (int i = 0; i < cleat_detection_list_count(list); i++) {
        const cleat_detection *one = cleat_detection_list_get(list, i);
        text = ct_format(&rig_arena, "%s%d %g [%g %g %g %g]; ", text, one->class_index, one->score,
                         one->box[0], one->box[1], one->box[2], one->box[3]);
    }
    cr_assert_null(cleat_detection_list_get(list, cleat_detection_list_count(list)));
    return text;
}

Test(detect, each_field_of_the_request_does_what_it_says) {
    cr_expect_eq(cleat_model_detection_classes(model), 2);
    cr_expect_str_eq(found(NULL), "0 0.9 [0 0 1.25 1]; 0 0.8 [0.75 0 2 1]; 1 0.3 [0 0 1.25 1]; ");
    cr_expect_str_eq(found(&CLEAT_DETECT(.overlap = &(float){0.1F})),
                     "0 0.9 [0 0 1.25 1]; 1 0.3 [0 0 1.25 1]; ");
    cr_expect_str_eq(found(&CLEAT_DETECT(.threshold = &(float){0.9F})), "0 0.9 [0 0 1.25 1]; ");
    cr_expect_str_eq(found(&CLEAT_DETECT(.limit = 1, .width = 80, .height = 60)),
                     "0 0.9 [0 0 50 60]; ");
    cr_expect_str_eq(found(&CLEAT_DETECT(.batch_index = 1, .threshold = &(float){0})),
                     "1 0.5 [0.75 0.375 2 0.625]; ");
    // A square picture takes the input's left pixel.
    cr_expect_str_eq(
        found(&CLEAT_DETECT(.batch_index = 1, .width = 80, .height = 80, .letterbox = true)),
        "1 0.5 [60 30 80 50]; ");
}

Test(detect, a_wrong_request_is_named) {
    ASSERT_FAILS(decode(&CLEAT_DETECT(.batch_index = 2)), CLEAT_ERROR_ARGUMENT, "batch has 2");
    cr_assert_null(list);
    ASSERT_FAILS(decode(&CLEAT_DETECT(.width = 5)), CLEAT_ERROR_ARGUMENT, "both sizes");
    ASSERT_FAILS(decode(&CLEAT_DETECT(.limit = -1)), CLEAT_ERROR_ARGUMENT, "limit");
    ASSERT_FAILS(decode(&CLEAT_DETECT(.threshold = &(float){NAN})), CLEAT_ERROR_ARGUMENT,
                 "threshold");
    ASSERT_FAILS(decode(&CLEAT_DETECT(.overlap = &(float){45})), CLEAT_ERROR_ARGUMENT, "overlap");
    ASSERT_FAILS(cleat_detection_list_create(model, plan, (void *[]){NULL}, NULL, &list),
                 CLEAT_ERROR_ARGUMENT, "NULL");
    cleat_model_destroy(model);
    open_model(
        "[net]\nwidth=2\nheight=1\nchannels=9\n[activation]\n[yolo]\nclasses=4\nanchors=1,1\n");
    ASSERT_FAILS(decode(NULL), CLEAT_ERROR_ARGUMENT, "the model's own plan");
    cleat_model_destroy(model);
    open_model("[net]\nwidth=2\nheight=1\nchannels=7\n[activation]\n");
    cr_assert_eq(cleat_model_detection_classes(model), 0);
    ASSERT_FAILS(decode(NULL), CLEAT_ERROR_UNSUPPORTED, "no yolo or region layer");
}
