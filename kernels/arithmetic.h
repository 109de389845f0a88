// The functions of the elementwise kernel that OpenCL and vector.h lack, on numberv.
#ifndef ARITHMETIC_H
#define ARITHMETIC_H

#include "tensor.h"

#define ZERO ((numberv)(0))
#define TRUTH(condition) ((condition) ? (numberv)(1) : ZERO)

#define identity(a) (a)
#define negate(a) (-(a))
#define signum(a) (TRUTH((a) > ZERO) - TRUTH((a) < ZERO))
#define square(a) ((a) * (a))
#define logical_not(a) TRUTH((a) == ZERO)
#define add(a, b) ((a) + (b))
#define subtract(a, b) ((a) - (b))
#define multiply(a, b) ((a) * (b))
#define squared_difference(a, b) (((a) - (b)) * ((a) - (b)))
#define leak(a, b) ((a) < ZERO ? (a) * (b) : (a))
#define equal(a, b) TRUTH((a) == (b))
#define not_equal(a, b) TRUTH((a) != (b))
#define less(a, b) TRUTH((a) < (b))
#define less_equal(a, b) TRUTH((a) <= (b))
#define greater(a, b) TRUTH((a) > (b))
#define greater_equal(a, b) TRUTH((a) >= (b))
#define logical_and(a, b) TRUTH((a) != ZERO && (b) != ZERO)
#define logical_or(a, b) TRUTH((a) != ZERO || (b) != ZERO)

#if !EXACT
#define absolute(a) fabs(a)
#define divide(a, b) ((a) / (b))
#define power(a, b) pow(a, b)
#define floor_divide(a, b) floor((a) / (b))
#define remainder_of(a, b) fmod(a, b)
#else
#define absolute(a) CONVERT(NUMBER, abs(a))
// The rest take scalars. A CPU traps on dividing by 0, and the least integer by -1.
#define divide(a, b) ((b) == 0 || (b) == -1 ? (a) * (b) : (a) / (b))
#define remainder_of(a, b) ((b) == 0 || (b) == -1 ? 0 : (a) % (b))
#define floor_divide(a, b) (divide(a, b) - (remainder_of(a, b) != 0 && ((a) < 0) != ((b) < 0)))

HELPER number power(number base, number exponent) {
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    number result = 1;
    for (; exponent != 0; exponent /= 2, base *= base)
        result *= exponent % 2 != 0 ? base : 1;
    return result;
}
#endif

#define floor_modulo(a, b) toward_divisor(remainder_of(a, b), b)

HELPER numberv toward_divisor(numberv rest, numberv divisor) {
    return rest != ZERO && (rest < ZERO) != (divisor < ZERO) ? rest + divisor : rest;
}

#endif
