#include "formats/darknet/weights.h"

#include <float.h>
#include <math.h>
#include <string.h>

// Three numbers of a version, and then a count of the images seen, which 0.2 made 64 bits.
enum { OLD_HEADER = 16, HEADER = 20 };

#define BAD_FILE(...) CT_FAIL(CLEAT_ERROR_FILE, __VA_ARGS__)

static uint32_t read_word(const uint8_t *bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint64_t floats_of(const ct_darknet_filter *filter) {
    uint64_t terms = (uint64_t)filter->channels * (uint64_t)filter->taps;
    return (uint64_t)filter->outputs * (terms + (filter->normalised ? 4 : 1));
}

uint64_t ct_darknet_weights_size(const ct_darknet_filters *filters) {
    uint64_t bytes = HEADER;
    for (int i = 0; i < filters->count; i++)
        bytes += floats_of(&filters->items[i]) * sizeof(float);
    return bytes;
}

static cleat_status check_size(const ct_darknet_filters *filters, size_t header, size_t size) {
    unsigned long long needed = ct_darknet_weights_size(filters) - HEADER + header, has = size;
    if (has == needed)
        return CLEAT_OK;
    if (has == needed + HEADER - OLD_HEADER && header == OLD_HEADER)
        return BAD_FILE("it has %llu bytes, but the cfg needs %llu. Its header gives a version "
                        "before 0.2, yet seems to be of the longer kind: save it as version 0.2.0",
                        has, needed);
    unsigned long long start = header;
    for (int i = 0; i < filters->count; i++) {
        const ct_darknet_filter *filter = &filters->items[i];
        unsigned long long bytes = floats_of(filter) * sizeof(float);
        if (start + bytes > has)
            return BAD_FILE("it has %llu bytes, but the cfg needs %llu: %s takes %llu, and %llu "
                            "are left. Download it again, or give the cfg that it was trained with",
                            has, needed, filter->layer, bytes, has > start ? has - start : 0);
        start += bytes;
    }
    if (has < needed)
        return BAD_FILE("it has %llu bytes, but its header alone takes %llu: download it again",
                        has, needed);
    return BAD_FILE("it has %llu bytes, but the cfg needs %llu, which end with %s: give the cfg "
                    "that it was trained with",
                    has, needed,
                    filters->count ? filters->items[filters->count - 1].layer : "the header");
}

// From little-endian bytes, in place. False if one is not finite.
static bool decode(float *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = read_word((const uint8_t *)&values[i]);
        memcpy(&values[i], &bits, sizeof bits);
        finite &= (bits & 0x7f800000) != 0x7f800000;
    }
    return finite;
}

// Channels that training has switched off leave weights too small to matter, and products that are
// denormal, which many CPUs compute a hundred times more slowly.
static float without_dust(float value) {
    return fabsf(value) < 1e-30f ? 0 : value;
}

// `row` has room for one output's weights.
static cleat_status fold(ct_darknet_filter *filter, float *start, float *row) {
    size_t outputs = (size_t)filter->outputs, channels = (size_t)filter->channels;
    size_t taps = (size_t)filter->taps, terms = channels * taps;
    bool norm_first = filter->normalised && !filter->connected;
    float *bias = start, *weights = start + outputs * (norm_first ? 4 : 1);
    const float *norm = norm_first ? start + outputs : weights + outputs * terms;
    bool sound = decode(start, (size_t)floats_of(filter));
    for (size_t i = 0; sound && i < outputs; i++) {
        float scale = 1, *to = weights + i * terms;
        if (filter->normalised) {
            scale = norm[i] / sqrtf(norm[2 * outputs + i] + 1e-5f);
            bias[i] -= scale * norm[outputs + i];
        }
        sound = fabsf(scale) <= FLT_MAX;
        bias[i] = without_dust(bias[i]);
        memcpy(row, to, terms * sizeof *row);
        for (size_t tap = 0; tap < taps; tap++)
            for (size_t channel = 0; channel < channels; channel++)
                *to++ = without_dust(row[channel * taps + tap] * scale);
    }
    filter->weights = weights;
    filter->bias = bias;
    return sound ? CLEAT_OK
                 : BAD_FILE("%s has a NaN, an infinity or a negative variance: its training "
                            "diverged, or the file is damaged or of another cfg",
                            filter->layer);
}

// Before there were versions, a file began with its learning rate and momentum, as floats.
static bool is_rate(uint32_t word) {
    enum { BITS_OF_ONE = 0x3f800000 };
    return word <= BITS_OF_ONE;
}

// Such a file has a connected layer's weights as [inputs][outputs].
static cleat_status transpose(const ct_darknet_filter *filter, float *start) {
    size_t outputs = (size_t)filter->outputs;
    size_t terms = (size_t)filter->channels * (size_t)filter->taps;
    ct_arena scratch = {0};
    float *to = start + outputs;
    const float *from = ct_duplicate(&scratch, to, outputs * terms, sizeof *to);
    for (size_t i = 0; from && i < outputs; i++)
        for (size_t term = 0; term < terms; term++)
            memcpy(to++, from + term * outputs + i, sizeof *from);
    cleat_status status = from ? CLEAT_OK : CT_NO_MEMORY();
    ct_arena_free(&scratch);
    return status;
}

cleat_status ct_darknet_read_weights(ct_darknet_filters *filters, void *bytes, size_t size) {
    enum { LATEST_VERSION = 1000 };
    if (!bytes)
        return check_size(filters, HEADER, size);
    uint32_t major = size >= 8 ? read_word(bytes) : 0;
    uint32_t minor = size >= 8 ? read_word((uint8_t *)bytes + 4) : 2;
    bool versioned = major <= LATEST_VERSION && minor <= LATEST_VERSION;
    if (!versioned && !(is_rate(major) && is_rate(minor)))
        return BAD_FILE("it does not start with the version of a Darknet .weights file, and has "
                        "%llu bytes where the cfg needs %llu: download the raw file again",
                        (unsigned long long)size,
                        (unsigned long long)ct_darknet_weights_size(filters));
    size_t header = versioned && major * 10 + minor >= 2 ? HEADER : OLD_HEADER;
    CT_TRY(check_size(filters, header, size));
    float *start = (float *)bytes + header / sizeof(float);
    for (int i = 0; i < filters->count; start += floats_of(&filters->items[i++])) {
        ct_darknet_filter *filter = &filters->items[i];
        if (!versioned && filter->connected)
            CT_TRY(transpose(filter, start));
        ct_arena scratch = {0};
        float *row = CT_NEW(&scratch, float, (size_t)filter->channels *(size_t)filter->taps);
        cleat_status status = row ? fold(filter, start, row) : CT_NO_MEMORY();
        ct_arena_free(&scratch);
        CT_TRY(status);
    }
    return CLEAT_OK;
}
