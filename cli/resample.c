#include "resample.h"

#include <math.h>

const float resample_luma[3] = {0.299F, 0.587F, 0.114F};

// The two source pixels on either side of a target pixel's centre.
typedef struct neighbours {
    int first, second;
    float second_weight;
} neighbours;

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

cleat_area resample_area(const resample_target *target, int width, int height) {
    return target->letterbox ? cleat_letterbox(width, height, target->width, target->height)
                             : (cleat_area){0, 0, target->width, target->height};
}

void resample(const picture *image, const resample_target *target, float *values) {
    cleat_area area = resample_area(target, image->width, image->height);
    if (target->letterbox) {
        for (int i = 0; i < target->height * target->width * target->channels; i++)
            values[i] = i % target->channels == 3 ? 0 : blend(target->low, target->high, 0.5F);
    }
    for (int row = 0; row < area.height; row++) {
        neighbours y = find_neighbours(row, area.height, image->height);
        float *value = values + ((area.y + row) * target->width + area.x) * target->channels;
        for (int column = 0; column < area.width; column++) {
            neighbours x = find_neighbours(column, area.width, image->width);
            float colour[3];
            for (int channel = 0; channel < 3; channel++)
                colour[channel] = interpolate(image, x, y, channel);
            if (target->channels == 1)
                colour[0] = resample_luma[0] * colour[0] + resample_luma[1] * colour[1] +
                            resample_luma[2] * colour[2];
            for (int channel = 0; channel < (target->channels == 1 ? 1 : 3); channel++)
                *value++ = blend(target->low, target->high, colour[channel]);
            if (target->channels == 4)
                *value++ = 0;
        }
    }
}
