// From an LSTM's scales and options to the numbers that its kernel takes. The integer form's
// factors are rounded to float wherever TFLite rounds them, so that the results agree to the bit.
#include "formats/tflite/lstm_layer.h"
#include "ops/rescale.h"

#include <math.h>

enum { HIDDEN_INTERMEDIATE = CT_GATES, INTERMEDIATES, INTERMEDIATES_OF_BYTE_GATES = 12 };
enum { GATE_POINT = 12 }; // Bits after the point in what enters a gate's function.

// 0 for an input that a gate lacks.
static float scale_at(const ct_tflite_lstm_layer *layer, int input) {
    if (input == 0)
        return 0;
    const ct_tflite_tensor *tensor = layer->step->tensors[input];
    return tensor->dtype == CLEAT_FLOAT32 ? 1 : tensor->scale;
}

static void find_real_settings(const ct_tflite_lstm_layer *layer, ct_lstm_settings *settings) {
    const ct_tflite_options *options = layer->step->options;
    float applied = layer->form == CT_TFLITE_LSTM_HYBRID ? CT_TFLITE_HYBRID_SCALE : 1;
    for (int i = 0; i < CT_GATES; i++) {
        const ct_tflite_gate *gate = &layer->gates[i];
        settings->input[i].multiplier.real = scale_at(layer, gate->weights) / applied;
        settings->recurrent[i].multiplier.real = scale_at(layer, gate->recurrent);
        settings->peephole[i].multiplier.real = scale_at(layer, gate->vectors[CT_LSTM_PEEPHOLES]);
    }
    if (layer->projected)
        settings->projection.multiplier.real = scale_at(layer, CT_TFLITE_LSTM_PROJECTION);
    settings->memory_clip.real = options->cell_clip;
    settings->projection_clip.real = options->projection_clip;
    settings->asymmetric = options->asymmetric_inputs;
}

// Sets `factor` to real * 2^doublings.
static cleat_status fix_factor(float real, int doublings, ct_lstm_factor *factor) {
    ct_rescaling fixed = ct_rescaling_of(isfinite(real) ? real : 0);
    int exponent = doublings - fixed.shift;
    if (!isfinite(real) || (fixed.multiplier && exponent > 30))
        return CT_TFLITE_WRONG("its scales make a factor of %g, which is beyond fixed point", real);
    if (fixed.multiplier)
        *factor = (ct_lstm_factor){{.integer = fixed.multiplier}, exponent};
    return CLEAT_OK;
}

static cleat_status fix_ratio(float a, float b, float divisor, ct_lstm_factor *factor) {
    float product = a * b;
    return fix_factor(product / divisor, 0, factor);
}

static cleat_status read_intermediate(const ct_tflite_step *step, int index, float *scale) {
    const ct_tflite_tensor *tensor = step->intermediates[index];
    if (!tensor || !tensor->quantised || !(tensor->scale > 0))
        return CT_TFLITE_WRONG("its intermediate tensor %d has no scale", index);
    *scale = tensor->scale;
    return CLEAT_OK;
}

static cleat_status fix_gate(const ct_tflite_lstm_layer *layer, int index,
                             ct_lstm_settings *settings) {
    const ct_tflite_tensor *const *tensors = layer->step->tensors;
    const ct_tflite_gate *gate = &layer->gates[index];
    float sum = ldexpf(1, -GATE_POINT), norm = scale_at(layer, gate->vectors[CT_LSTM_NORMS]);
    if (layer->normalised)
        CT_TRY(read_intermediate(layer->step, index, &sum));
    CT_TRY(fix_ratio(scale_at(layer, gate->weights), tensors[CT_TFLITE_LSTM_INPUT]->scale, sum,
                     &settings->input[index]));
    CT_TRY(fix_ratio(scale_at(layer, gate->recurrent), tensors[CT_TFLITE_LSTM_OUTPUT]->scale, sum,
                     &settings->recurrent[index]));
    CT_TRY(fix_ratio(scale_at(layer, gate->vectors[CT_LSTM_PEEPHOLES]),
                     ldexpf(1, -settings->memory_point), sum, &settings->peephole[index]));
    settings->variance_floor[index] = (int32_t)fminf(fmaxf(10000 * norm, 1), 0x1p30f);
    return fix_factor(norm, GATE_POINT, &settings->norm[index]);
}

static cleat_status find_memory_point(float scale, int32_t *point) {
    float bits = -log2f(scale);
    if (!(fabsf(bits - roundf(bits)) < 1e-3f))
        return CT_TFLITE_WRONG("its cell state's scale is %g, but must be a power of two", scale);
    *point = (int32_t)roundf(bits);
    if (*point < 9 || *point > 15)
        return CT_TFLITE_LACKING("a cell state whose scale is not from 2^-15 to 2^-9");
    return CLEAT_OK;
}

static int32_t fix_clip(float clip, float scale, float most) {
    return clip > 0 ? (int32_t)fminf(clip / scale, most) : 0;
}

static cleat_status find_fixed_settings(const ct_tflite_lstm_layer *layer,
                                        ct_lstm_settings *settings) {
    const ct_tflite_step *step = layer->step;
    if (step->intermediate_count == INTERMEDIATES_OF_BYTE_GATES)
        return CT_TFLITE_LACKING("the integer form with 8-bit gates");
    if (step->intermediate_count != INTERMEDIATES)
        return CT_TFLITE_WRONG("it has %d intermediate tensors, but an integer layer needs %d",
                               step->intermediate_count, INTERMEDIATES);
    const ct_tflite_tensor *output = step->tensors[CT_TFLITE_LSTM_OUTPUT];
    float memory = step->tensors[CT_TFLITE_LSTM_MEMORY]->scale, hidden;
    CT_TRY(find_memory_point(memory, &settings->memory_point));
    for (int gate = layer->coupled; gate < CT_GATES; gate++)
        CT_TRY(fix_gate(layer, gate, settings));
    CT_TRY(read_intermediate(step, HIDDEN_INTERMEDIATE, &hidden));
    CT_TRY(fix_ratio(0x1p-15f, 0x1p-15f, hidden, &settings->hidden));
    if (layer->projected)
        CT_TRY(fix_ratio(scale_at(layer, CT_TFLITE_LSTM_PROJECTION), hidden, output->scale,
                         &settings->projection));
    int64_t zero = step->intermediates[HIDDEN_INTERMEDIATE]->zero_point;
    if (zero < INT8_MIN || zero > INT8_MAX)
        return CT_TFLITE_WRONG("its hidden zero point is %lld, beyond int8", (long long)zero);
    // Before a projection TFLite takes this zero point with the other sign.
    settings->hidden_zero = (int32_t)(layer->projected ? -zero : zero);
    settings->output_zero = (int32_t)output->zero_point;
    settings->memory_clip.integer = fix_clip(step->options->cell_clip, memory, INT16_MAX);
    settings->projection_clip.integer =
        fix_clip(step->options->projection_clip, step->results[0]->scale, INT8_MAX);
    return CLEAT_OK;
}

cleat_status ct_tflite_lstm_settings(const ct_tflite_lstm_layer *layer,
                                     ct_lstm_settings *settings) {
    memset(settings, 0, sizeof *settings);
    if (layer->form == CT_TFLITE_LSTM_INTEGER)
        return find_fixed_settings(layer, settings);
    find_real_settings(layer, settings);
    return CLEAT_OK;
}
