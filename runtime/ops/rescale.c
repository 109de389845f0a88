#include "ops/rescale.h"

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

bool ct_is_quantised_byte(const ct_view *view) {
    return ct_is_quantised(view->type) && cleat_dtype_size(view->type.dtype) == 1;
}

void ct_clamp_levels(const ct_activation *clamp, ct_type type, int levels[2]) {
    double limits[2];
    ct_element_limits(type.dtype, limits);
    for (int end = 0; end < 2; end++) {
        double level = roundf(clamp->parameters[end] / type.quantisation.scale);
        levels[end] = (int)fmin(fmax(level + type.quantisation.zero_point, limits[0]), limits[1]);
    }
}
