// A checkpoint, read for a trainer whose variables are the file's own, or all but one of them.
#include "train/checkpoint.h"

#include "support.h"
#include "train/safetensors.h"

// Its tensors have no device behind them.
static void give_variable(cleat_trainer *trainer, const ct_stored_tensor *stored) {
    ct_variable *variable = CT_NEW(&trainer->arena, ct_variable, 1);
    cleat_tensor *tensor = CT_NEW(&trainer->arena, cleat_tensor, 1);
    EXPECT(variable && tensor);
    cleat_tensor_desc desc =
        CLEAT_TENSOR(.name = stored->name, .dtype = stored->dtype, .shape = stored->shape);
    if (ct_read_tensor_desc(&trainer->arena, &desc, &tensor->desc) != CLEAT_OK ||
        ct_find_variable(trainer, stored->name) >= 0)
        return;
    variable->current = tensor;
    ct_variable **added = CT_APPEND(&trainer->arena, &trainer->variables);
    EXPECT(added);
    *added = variable;
}

static void read_for(cleat_trainer *trainer, FILE *file) {
    ct_checkpoint checkpoint;
    EXPECT(fseek(file, 0, SEEK_SET) == 0);
    cleat_status status = ct_read_checkpoint(&trainer->arena, trainer, file, &checkpoint);
    EXPECT(status == CLEAT_OK || status == CLEAT_ERROR_FILE);
    fuzz_touch_text(status == CLEAT_OK ? checkpoint.note : cleat_last_error());
    if (status != CLEAT_OK)
        return;
    EXPECT(checkpoint.steps >= 0 && checkpoint.learning_rate >= 0);
    for (int i = 0; i < trainer->variables.count; i++)
        fuzz_touch(checkpoint.values[i], ct_dense_bytes(cleat_trainer_variable(trainer, i)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *file = fopen(fuzz_save(NULL, data, size), "rb");
    EXPECT(file);
    cleat_trainer trainer = {.optimiser = {.name = "Adam"}};
    ct_safetensors header;
    if (ct_read_safetensors(&trainer.arena, file, &header) == CLEAT_OK) {
        for (int i = 0; i < header.tensors.count; i++) {
            if (i == header.tensors.count - 1)
                read_for(&trainer, file);
            if (header.tensors.items[i].end <= 2 * size)
                give_variable(&trainer, &header.tensors.items[i]);
        }
        read_for(&trainer, file);
    }
    fclose(file);
    ct_arena_free(&trainer.arena);
    return 0;
}
