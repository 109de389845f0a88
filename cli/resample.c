#include "resample.h"

#include <math.h>

// The part of one of the target's axes that the picture covers.
typedef struct span {
    int start, size;
} span;

// The two source pixels on either side of a target pixel's centre.
typedef struct neighbours {
    int first, second;
    float second_weight;
} neighbours;

static span centred_span(int available, double wanted) {
    int size = (int)fmax(1, fmin(round(wanted), available));
    return (span){(available - size) / 2, size};
}

static neighbours find_neighbours(int index, int target_size, int source_size) {
    double centre = fmax(0, (index + 0.5) * source_size / target_size - 0.5);
    int first = (int)centre;
    return (neighbours){first, first + 1 < source_size ? first + 1 : first,
                        (float)(centre - first)};
}

static float blend(float a, float b, float weight) {
    return a + (b - a) * weight;
}

static float interpolate(const picture *image, neighbours x, neighbours y, int channel) {
    float upper = blend(picture_sample(image, x.first, y.first, channel),
                        picture_sample(image, x.second, y.first, channel), x.second_weight);
    float lower = blend(picture_sample(image, x.first, y.second, channel),
                        picture_sample(image, x.second, y.second, channel), x.second_weight);
    return blend(upper, lower, y.second_weight);
}

void resample(const picture *image, const resample_target *target, float *values) {
    span columns = {0, target->width};
    span rows = {0, target->height};
    if (target->letterbox) {
        double scale =
            fmin((double)target->width / image->width, (double)target->height / image->height);
        columns = centred_span(target->width, image->width * scale);
        rows = centred_span(target->height, image->height * scale);
        for (int i = 0; i < target->height * target->width * target->channels; i++)
            values[i] = i % target->channels == 3 ? 0 : blend(target->low, target->high, 0.5F);
    }
    for (int row = 0; row < rows.size; row++) {
        neighbours y = find_neighbours(row, rows.size, image->height);
        float *value =
            values + ((rows.start + row) * target->width + columns.start) * target->channels;
        for (int column = 0; column < columns.size; column++) {
            neighbours x = find_neighbours(column, columns.size, image->width);
            float colour[3];
            for (int channel = 0; channel < 3; channel++)
                colour[channel] = interpolate(image, x, y, channel);
            if (target->channels == 1) // The luma of ITU-R BT.601.
                colour[0] = 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
            for (int channel = 0; channel < (target->channels == 1 ? 1 : 3); channel++)
                *value++ = blend(target->low, target->high, colour[channel]);
            if (target->channels == 4)
                *value++ = 0;
        }
    }
}
