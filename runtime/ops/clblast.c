// Float32 products by CLBlast, which only the tuner tries. Its sums go to scratch memory, and the
// finishing launch runs the epilogue on them. The variant reads nothing of a tile.
#include "base/numbers.h"
#include "ops/product.h"

#include <math.h>

// A call takes whole blocks of rows, as CLBlast's kernels do. They also need LEAST_GROUP work-items
// in a group, and a thinner matrix than LEAST_SIDE would leave them nearly idle.
enum { ROW_BLOCK = 64, LEAST_GROUP = 64, LEAST_SIDE = 8, MOST_CALLS = 256 };

// As installed, it may be several times slower than the tiles that a launch's work is sized for.
static double row_work(const ct_product *product) {
    return 4.0 * product->columns * product->depth;
}

// Its launches cannot be split, so for a display watchdog the rows are.
static int rows_in_call(const ct_target *target, const ct_product *product) {
    if (target->max_launch_work == 0)
        return product->rows;
    double blocks = floor(target->max_launch_work / row_work(product) / ROW_BLOCK);
    return (int)fmin(fmax(blocks, 1) * ROW_BLOCK, product->rows);
}

void ct_propose_clblast(const ct_schedule *schedule, const ct_problem *problem,
                        ct_candidates *list) {
    enum { WATCHDOG_MARGIN = 16 }; // Launches of the usual size that still end well within it.
    const ct_target *target = &schedule->target;
    if (!target->every_tile || !target->context || target->context->own_kernels_only ||
        target->max_group_size < LEAST_GROUP)
        return;
    ct_product product = ct_product_of(problem);
    if (product.window || product.input.type.dtype != CLEAT_FLOAT32 ||
        product.weights.view.type.dtype != CLEAT_FLOAT32 ||
        CT_MIN(product.rows, CT_MIN(product.columns, product.depth)) < LEAST_SIDE)
        return;
    int rows = rows_in_call(target, &product);
    bool brief = target->max_launch_work == 0 ||
                 rows * row_work(&product) <= WATCHDOG_MARGIN * target->max_launch_work;
    bool few = (int64_t)product.batch * ct_divide_up(product.rows, rows) <= MOST_CALLS;
    bool fits =
        (uint64_t)ct_elements(&problem->output.shape) * sizeof(float) <= target->max_buffer_size;
    if (brief && few && fits)
        ct_offer(list, &(ct_tile){.vector = 1}, 0, "sgemm");
}

// The matrix starts `offset` elements into the view. One of its two strides is 1.
static void pass_matrix(ct_step *step, int index, ct_view view, int offset, int row_stride,
                        int column_stride) {
    bool transposed = column_stride != 1;
    view.offset += offset;
    ct_pass_tensor(step, "matrix", &view, CT_FLAT);
    step->call->matrices[index] = (ct_blas_matrix){
        .stride = transposed ? column_stride : row_stride, .transposed = transposed};
}

static void emit_call(ct_schedule *schedule, const ct_product *product, const ct_view *sums,
                      int member, int first_row, int rows) {
    static const char *const no_text[] = {NULL};
    static const ct_source source = {"clblast", no_text};
    ct_step *step = ct_add_step(schedule, &source, 1);
    step->call = CT_NEW(schedule->arena, ct_blas_call, 1);
    if (!step->call) {
        schedule->status = CT_NO_MEMORY();
        return;
    }
    *step->call =
        (ct_blas_call){.rows = rows, .columns = product->columns, .depth = product->depth};
    const ct_matrix *weights = &product->weights;
    pass_matrix(step, CT_BLAS_LEFT, product->input,
                member * product->input_step + first_row * product->input.row_stride,
                product->input.row_stride, product->input_depth_stride);
    pass_matrix(step, CT_BLAS_RIGHT, weights->view,
                weights->batch > 1 ? member * weights->batch_stride : 0, weights->depth_stride,
                weights->column_stride);
    pass_matrix(step, CT_BLAS_RESULT, *sums,
                (member * product->rows + first_row) * sums->row_stride, sums->row_stride, 1);
    step->item_count = step->group_size = 1;
    step->fixed_group = true;
    step->work = rows * row_work(product);
}

void ct_emit_clblast(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_product product = ct_prepare_product(schedule, problem, tile->vector);
    ct_view sums = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32),
                                  &CLEAT_SHAPE(product.batch * product.rows, product.columns));
    int rows = rows_in_call(&schedule->target, &product);
    for (int member = 0; member < product.batch; member++)
        for (int left = product.rows; left > 0; left -= rows)
            emit_call(schedule, &product, &sums, member, product.rows - left, CT_MIN(rows, left));
    ct_emit_finishing(schedule, &product, &sums, 1);
}
