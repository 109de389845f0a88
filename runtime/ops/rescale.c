#include "ops/rescale.h"

#include "ops/activation.h"

#include <math.h>

ct_rescaling ct_rescaling_of(double factor) {
    int exponent;
    double fraction = round(ldexp(frexp(factor, &exponent), 31));
    if (fraction > INT32_MAX && exponent != 0)
        fraction /= 2, exponent++;
    if (exponent < -31)
        return (ct_rescaling){0, 0};
    return (ct_rescaling){(int32_t)fmin(fraction, INT32_MAX), -exponent};
}

static bool is_quantised_byte(ct_type type) {
    return ct_is_quantised(type) && cleat_dtype_size(type.dtype) == 1;
}

bool ct_is_quantised_byte(const ct_view *view) {
    return is_quantised_byte(view->type);
}

void ct_clamp_levels(const ct_activation *clamp, ct_type type, int levels[2]) {
    double limits[2];
    ct_element_limits(type.dtype, limits);
    for (int end = 0; end < 2; end++) {
        double level = roundf(clamp->parameters[end] / type.quantisation.scale);
        levels[end] = (int)fmin(fmax(level + type.quantisation.zero_point, limits[0]), limits[1]);
    }
}

// Between 8-bit tensors, results often fall on a tie or close to one, and a network grows each one
// that rounds the other way. So sums, differences and products follow TFLite's integer arithmetic.
bool ct_find_byte_arithmetic(cleat_binary_op op, const ct_activation *activation,
                             const ct_type types[3], ct_byte_arithmetic *arithmetic) {
    enum { HEADROOM = 20 };
    if (op > CLEAT_MULTIPLY || !ct_is_clamp(activation))
        return false;
    float scales[3];
    for (int i = 0; i < 3; i++) {
        if (!is_quantised_byte(types[i]))
            return false;
        scales[i] = types[i].quantisation.scale;
    }
    double unit = 2.0 * fmaxf(scales[1], scales[2]);
    double factors[] = {op == CLEAT_MULTIPLY ? scales[1] * scales[2] / scales[0]
                                             : ldexp(unit / scales[0], -HEADROOM),
                        scales[1] / unit, scales[2] / unit};
    if (!(factors[0] < 1))
        return false;
    for (int i = 0; i < 3; i++) {
        ct_rescaling rescaling = ct_rescaling_of(factors[i]);
        const int32_t numbers[] = {types[i].quantisation.zero_point, rescaling.multiplier,
                                   rescaling.shift, HEADROOM};
        memcpy(arithmetic->rescalings[i], numbers, sizeof numbers);
    }
    ct_clamp_levels(activation, types[0], arithmetic->levels);
    return true;
}
