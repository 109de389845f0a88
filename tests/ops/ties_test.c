// Results that the reference's bounds leave open, and that must be TFLite's all the same.
#include "base/numbers.h"
#include "ops/dynamic_range.h"
#include "ops/operators.h"
#include "support/check.h"

#include <math.h>

// Every pixel lies half-way between two levels, and so does the zero point.
Test(ties, picture_from_minus_one_to_one_rounds_as_in_tflite) {
    float pixels[256];
    for (int i = 0; i < CT_COUNT(pixels); i++)
        pixels[i] = (float)i / 127.5f - 1;
    network *net = network_create("ties", 0);
    cleat_value picture =
        network_operand(net, (operand_spec){.shape = CLEAT_SHAPE(256), .values = pixels});
    ct_dynamic_range_desc desc = CT_DYNAMIC_RANGE(.length = 256, .asymmetric = true);
    network_output(net, network_node(net, &dynamic_range_operator, &desc, OPERANDS(picture)),
                   LAYOUT_DENSE);

    const float scale = (float)(2.0 / 255), zero_point = -1;
    for (int i = 0; i < CT_COUNT(pixels); i++) {
        // Volatile keeps the product from fusing with the sum.
        volatile float steps = pixels[i] * (1 / scale);
        float level = fminf(fmaxf(roundf(zero_point + steps), -128), 127);
        net->outputs.items[0].expected.cells[i] = reference_exact((level - zero_point) * scale);
    }
    check_and_destroy(net, "dynamic_range");
}

Test(ties, nan_is_the_extreme_only_where_it_comes_first) {
    enum { LENGTH = 150 };
    float values[2 * LENGTH];
    for (int i = 0; i < CT_COUNT(values); i++)
        values[i] = i % 50 == 1 || i == LENGTH ? NAN : (float)(i % 66);
    network *net = network_create("ties", 0);
    cleat_value rows =
        network_operand(net, (operand_spec){.shape = CLEAT_SHAPE(2, LENGTH), .values = values});
    network_output(
        net, network_node(net, &arg_reduce_operator, &CLEAT_ARG_REDUCE(.axis = 1), OPERANDS(rows)),
        LAYOUT_DENSE);
    const reference_cell *expected = net->outputs.items[0].expected.cells;
    cr_assert(expected[0].integer == 65 && expected[1].integer == 0);
    check_and_destroy(net, "arg_reduce");
}
