// The tiles that a variant may offer: its family's, or all that the tuner may try.
#include "base/numbers.h"
#include "ops/target.h"

// A work-group's rows and columns.
static const int groups[][2] = {{16, 4}, {8, 8}, {4, 16}, {32, 4}, {16, 8}, {8, 16}, {16, 16}};

static void add(ct_tiles *tiles, ct_tile tile) {
    if (tiles->count < CT_COUNT(tiles->items))
        tiles->items[tiles->count++] = tile;
}

static ct_tiles listed(const ct_tile *list) {
    ct_tiles tiles = {.count = 0};
    for (; list->rows; list++)
        add(&tiles, *list);
    return tiles;
}

// A CPU's tile fills at least half its registers, beside a row of weights and one left factor.
static void add_cpu_tiles(const ct_target *target, ct_tiles *tiles) {
    int registers = target->vector == 16 ? 32 : 16;
    for (int vectors = 1; vectors <= 4; vectors++) {
        for (int rows = 2; rows <= 12; rows += rows < 8 ? 1 : 2) {
            if (2 * rows * vectors < registers || (rows + 1) * vectors + 1 > registers)
                continue;
            for (int depth = 2; depth <= 4; depth *= 2)
                add(tiles,
                    (ct_tile){rows, vectors * target->vector, target->vector, depth, 0, 1, false});
        }
    }
}

ct_tiles ct_register_tiles(const ct_target *target) {
    enum { NARROW_GROUPS = 3 };
    if (!target->every_tile)
        return listed(target->family.register_tiles);
    ct_tiles tiles = {.count = 0};
    if (target->family.cpu) {
        add_cpu_tiles(target, &tiles);
        return tiles;
    }
    for (int rows = 1; rows <= 8; rows *= 2)
        for (int columns = 4; columns <= 8; columns *= 2)
            for (int i = 0; i < NARROW_GROUPS; i++)
                add(&tiles, (ct_tile){rows, columns, 4, 4, groups[i][0], groups[i][1], false});
    for (int rows = 1; rows <= 4; rows++)
        for (int i = 0; i < NARROW_GROUPS; i++)
            add(&tiles, (ct_tile){rows, 8, 8, 8, groups[i][0], groups[i][1], true});
    return tiles;
}

ct_tiles ct_local_tiles(const ct_target *target) {
    ct_tiles tiles = listed(target->family.local_tiles);
    if (!target->every_tile || tiles.count == 0)
        return tiles;
    tiles.count = 0;
    for (int shape = 0; shape < 4; shape++)
        for (int i = 0; i < CT_COUNT(groups); i++)
            for (int slice = 8; slice <= 16; slice *= 2)
                add(&tiles, (ct_tile){4 << shape % 2, 4 << shape / 2, 4, slice, groups[i][0],
                                      groups[i][1], false});
    return tiles;
}
