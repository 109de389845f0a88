// The tiles that a variant may offer: its family's, or all that the tuner may try.
#include "base/numbers.h"
#include "ops/target.h"

// A work-group's rows and columns.
static const int groups[][2] = {{16, 4}, {8, 8},  {4, 16},  {32, 4},
                                {16, 8}, {8, 16}, {16, 16}, {8, 4}};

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
    int registers = ct_cpu_registers(target->vector);
    for (int vectors = 1; vectors <= 4; vectors++) {
        for (int rows = 2; rows <= 12; rows += rows < 8 ? 1 : 2) {
            if (2 * rows * vectors < registers || (rows + 1) * vectors + 1 > registers)
                continue;
            for (int depth = 2; depth <= 4; depth *= 2)
                add(tiles, (ct_tile){CT_TILE(rows, vectors * target->vector, target->vector, depth,
                                             0, 1)});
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
                add(&tiles, (ct_tile){CT_TILE(rows, columns, 4, 4, groups[i][0], groups[i][1])});
    for (int rows = 1; rows <= 4; rows++)
        for (int i = 0; i < NARROW_GROUPS; i++)
            add(&tiles,
                (ct_tile){CT_TILE(rows, 8, 8, 8, groups[i][0], groups[i][1]), .half_math = true});
    return tiles;
}

// A work-item stages at most 16 floats of each operand. Only small tiles have layers, and not in
// the group of 32, which is there for kernels that are allowed no more.
static void add_local_tiles(ct_tiles *tiles, int rows, int columns, const int group[2]) {
    enum { MOST_STAGED = 16, MOST_ITEMS = 256 };
    int items = group[0] * group[1];
    int most_layers = rows * columns <= 32 && items > 32 ? MOST_ITEMS / items : 1;
    for (int steps = 8; steps <= 16; steps *= 2) {
        if (steps * rows > MOST_STAGED * group[1] || steps * columns > MOST_STAGED * group[0])
            return;
        for (int layers = 1; layers <= most_layers; layers *= 2)
            for (int buffers = 1; buffers <= 2; buffers++)
                add(tiles, (ct_tile){CT_TILE(rows, columns, 4, steps * layers, group[0], group[1]),
                                     .buffers = buffers, .layers = layers});
    }
}

// The tuner's work-items have up to twice the sums of the family's first, and largest.
ct_tiles ct_local_tiles(const ct_target *target) {
    static const int shapes[][2] = {{4, 4}, {8, 4}, {4, 8}, {8, 8}, {16, 8}, {8, 16}};
    ct_tiles tiles = listed(target->family.local_tiles);
    if (!target->every_tile || tiles.count == 0)
        return tiles;
    int most_sums = 2 * tiles.items[0].rows * tiles.items[0].columns;
    for (int shape = 0; shape < CT_COUNT(shapes); shape++)
        for (int i = 0; i < CT_COUNT(groups) && shapes[shape][0] * shapes[shape][1] <= most_sums;
             i++)
            add_local_tiles(&tiles, shapes[shape][0], shapes[shape][1], groups[i]);
    return tiles;
}

// A thread has 1024 floats of registers, and its sums take up to half.
ct_tiles ct_sub_group_tiles(const ct_target *target) {
    enum { MOST_SUMS = 512 };
    if (!target->family.sub_group_tiles)
        return (ct_tiles){.count = 0};
    ct_tiles tiles = listed(target->family.sub_group_tiles);
    for (int lanes = 8; lanes <= 16 && target->every_tile; lanes *= 2)
        for (int rows = lanes / 2; rows * 4 * lanes <= MOST_SUMS; rows *= 2)
            for (int sub_groups = 1; sub_groups <= 8; sub_groups *= 2)
                for (int slice = 8; slice <= 16; slice *= 2)
                    add(&tiles, (ct_tile){CT_TILE(rows, 4, 4, slice, sub_groups, lanes)});
    return tiles;
}
