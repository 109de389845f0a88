#include "formats/darknet/sections.h"

#include "base/numbers.h"

#include <string.h>

const ct_darknet_kind ct_darknet_net = {"net", "network", NULL, "height width channels", ""};

static const ct_darknet_kind kinds[] = {
    {"convolutional", "conv", ct_darknet_convolutional,
     "filters size stride stride_x stride_y dilation pad padding groups batch_normalize activation",
     "binary=0 xnor=0 bin_output=0 antialiasing=0 cbn=0 flipped=0 coordconv=0 share_index"},
    {"connected", "conn", ct_darknet_connected, "output batch_normalize activation", ""},
    {"maxpool", "max", ct_darknet_maxpool, "size stride stride_x stride_y padding",
     "maxpool_depth=0 antialiasing=0 maxpool_zero_nonmax=0"},
    {"avgpool", "avg", ct_darknet_avgpool, "", ""},
    {"route", NULL, ct_darknet_route, "layers groups group_id", ""},
    {"shortcut", NULL, ct_darknet_shortcut, "from activation", "weights_type=none alpha=1 beta=1"},
    {"scale_channels", NULL, ct_darknet_scale_channels, "from scale_wh activation", ""},
    {"sam", NULL, ct_darknet_scale_channels, "from activation", ""},
    {"upsample", NULL, ct_darknet_upsample, "stride scale", ""},
    {"reorg", "reorg_old", ct_darknet_reorg, "stride", "reverse=0 flatten=0 extra=0"},
    {"softmax", "soft", ct_darknet_softmax, "groups temperature", "tree spatial=0"},
    {"crop", NULL, ct_darknet_crop, "crop_height crop_width noadjust", ""},
    {"activation", NULL, ct_darknet_activation, "activation", ""},
    {"dropout", NULL, NULL, "", ""},
    {"cost", NULL, NULL, "", ""},
    {"region", NULL, ct_darknet_region, "classes num anchors softmax",
     "coords=4 tree map background=0"},
    {"yolo", NULL, ct_darknet_yolo,
     "classes num anchors mask scale_x_y new_coords nms_kind beta_nms", "map"},
};

// These shift all the weights that follow.
static const char always_refused[] = "dontload=0 dontloadscales=0 numload=0";

static const char training_keys[] =
    "B1 B2 absolute adam adversarial_lr angle aspect assisted_excitation attention augment_speed "
    "badlabels_rejection_percentage batch beta1 bias_match blur burn_in burnin_update center "
    "class_scale classfix clip cls_normalizer contrastive contrastive_color contrastive_jit_flip "
    "coord_scale counters_per_class cutmix decay delta_normalizer dets_for_show dets_for_track "
    "dont_update dontsave dot dropblock dropblock_size_abs dropblock_size_rel dynamic_minibatch "
    "ema_alpha embedding_layer eps equidistant_point exposure flip focal_loss gamma gaussian_noise "
    "grad_centr hue ignore_thresh inputs iou_loss iou_normalizer iou_thresh iou_thresh_kind jitter "
    "label_smooth_eps learning_rate letter_box log loss_scale mask_scale max max_batches "
    "max_chart_loss max_crop max_delta max_epochs max_ratio min_crop min_ratio mixup momentum "
    "mosaic mosaic_bound noloss noobject noobject_scale notruth num_sigmas_reject_badlabels "
    "obj_normalizer object_scale objectness_smooth onlyforward optimized_memory out_channels "
    "policy power probability random ratio rescore resize resize_step reverse rotate saturation "
    "scale scales seen seq_scales sequential_subdivisions sgdr_cycle sgdr_mult shift show_details "
    "show_receptive_field sim_thresh smooth sqrt step steps stopbackward stream stretch "
    "stretch_sway subdivisions sway thresh time_steps track track_ciou_norm track_history_size "
    "train_only_bn truth truth_thresh try_fix_nan type uc_normalizer unsupervised use_cuda_graph "
    "wait_stream weights_normalization weights_reject_freq workspace_size_limit_MB";

const ct_darknet_kind *ct_darknet_kind_of(const ct_cfg_section *section) {
    for (int i = 0; i < CT_COUNT(kinds); i++)
        if (ct_darknet_is(&kinds[i], section))
            return &kinds[i];
    return NULL;
}

bool ct_darknet_is(const ct_darknet_kind *kind, const ct_cfg_section *section) {
    return strcmp(kind->name, section->name) == 0 ||
           (kind->short_name && strcmp(kind->short_name, section->name) == 0);
}

// What follows the key in a list, or NULL if it is not there.
static const char *after_key(const char *list, const char *key) {
    for (; *list; list += strcspn(list, " "), list += *list == ' ') {
        size_t length = strcspn(list, " =");
        if (strlen(key) == length && memcmp(list, key, length) == 0)
            return list + length;
    }
    return NULL;
}

static bool is_refused(const ct_darknet_kind *kind, const ct_cfg_entry *entry) {
    if (after_key(kind->keys, entry->key))
        return strcmp(entry->key, "activation") == 0 && !ct_darknet_has_activation(entry->value);
    const char *rule = after_key(kind->refused, entry->key);
    rule = rule ? rule : after_key(always_refused, entry->key);
    if (!rule || *rule != '=')
        return rule != NULL;
    size_t length = strcspn(++rule, " ");
    if (strncmp(rule, entry->value, length) != 0)
        return true;
    // As in 1.0.
    const char *rest = entry->value + length;
    return *rest && (*rest != '.' || rest[1 + strspn(rest + 1, "0")]);
}

static bool is_known(const ct_darknet_kind *kind, const char *key) {
    return after_key(kind->keys, key) || after_key(kind->refused, key) ||
           after_key(always_refused, key) || after_key(training_keys, key);
}

cleat_status ct_darknet_check_keys(ct_arena *arena, const ct_darknet_kind *kind,
                                   const ct_cfg_section *section, ct_tally *unsupported) {
    for (int i = 0; i < section->entries.count; i++) {
        const ct_cfg_entry *entry = &section->entries.items[i];
        if (ct_cfg_find(section, entry->key) != entry)
            continue;
        if (is_refused(kind, entry))
            CT_TRY(ct_tally_add(arena, unsupported,
                                ct_format(arena, "%s=%.60s in [%s], on line %d", entry->key,
                                          entry->value, kind->name, entry->line)));
        else if (!is_known(kind, entry->key))
            ct_log(CLEAT_LOG_WARNING,
                   "line %d of the cfg: [%s] has no key \"%.60s\", so it is ignored, as Darknet "
                   "would: check its spelling",
                   entry->line, kind->name, entry->key);
    }
    return CLEAT_OK;
}
