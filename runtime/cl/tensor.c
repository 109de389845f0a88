#include "cl/tensor.h"

#include "base/shape.h"

ct_region ct_tensor_region(const cleat_tensor *tensor) {
    const cleat_tensor_desc *desc = &tensor->desc;
    size_t size = cleat_dtype_size(desc->dtype);
    return (ct_region){.buffer = tensor->buffer,
                       .offset = (size_t)desc->offset * size,
                       .row_bytes = (size_t)ct_row_length(&desc->shape) * size,
                       .rows = (size_t)ct_row_count(&desc->shape),
                       .pitch = (size_t)desc->row_stride * size};
}

static cleat_status set_up(cleat_tensor *tensor, const cleat_tensor_desc *desc, cl_mem borrowed) {
    cleat_context *context = tensor->context;
    CT_TRY(ct_read_tensor_desc(&tensor->arena, desc, &tensor->desc));
    const void *data = tensor->desc.data;
    tensor->desc.data = NULL;
    tensor->serial = ++context->tensors_made;

    uint64_t bytes = ct_buffer_bytes(&tensor->desc);
    cleat_status status = ct_buffer_check_size(bytes, context->device.max_buffer_size, "it");
    if (status == CLEAT_OK && borrowed)
        status = ct_buffer_borrow(context, borrowed, (size_t)bytes, &tensor->read_only);
    else if (status == CLEAT_OK && tensor->mappable)
        status = ct_buffer_create_mappable(context, (size_t)bytes, &tensor->buffer);
    else if (status == CLEAT_OK)
        status = ct_buffer_create(context, (size_t)bytes, &tensor->buffer);
    if (status != CLEAT_OK) {
        ct_blame("tensor", tensor->desc.name);
        return status;
    }
    if (borrowed)
        tensor->buffer = borrowed;
    return data ? cleat_tensor_write(tensor, data, (size_t)ct_dense_bytes(&tensor->desc))
                : CLEAT_OK;
}

static cleat_status make(cleat_context *context, const cleat_tensor_desc *desc, cl_mem borrowed,
                         bool mappable, cleat_tensor **tensor) {
    cleat_tensor *made = ct_allocate_owner(sizeof *made);
    if (!made)
        return CT_NO_MEMORY();
    made->context = ct_context_retain(context);
    made->mappable = mappable;
    cleat_status status = set_up(made, desc, borrowed);
    if (status == CLEAT_OK)
        *tensor = made;
    else
        cleat_tensor_destroy(made);
    return status;
}

cleat_status cleat_tensor_create(cleat_context *context, const cleat_tensor_desc *desc,
                                 cleat_tensor **tensor) {
    CT_REQUIRE(tensor);
    *tensor = NULL;
    CT_REQUIRE(context);
    CT_REQUIRE(desc);
    return make(context, desc, NULL, false, tensor);
}

cleat_status ct_tensor_create_for_host(cleat_context *context, const cleat_tensor_desc *desc,
                                       cleat_tensor **tensor) {
    // Mapping takes two commands where a copy takes one, which only a large tensor repays. A CPU's
    // driver stages nothing, so there it never pays.
    enum { LEAST_MAPPED_BYTES = 32 * 1024 };
    const cleat_device_info *device = &context->device.info;
    uint64_t bytes = ct_dense_bytes(desc);
    bool mappable = device->integrated && device->type != CLEAT_DEVICE_CPU &&
                    bytes >= LEAST_MAPPED_BYTES && bytes == ct_buffer_bytes(desc);
    return make(context, desc, NULL, mappable, tensor);
}

cleat_status ct_tensor_start_map(cleat_tensor *tensor, bool writing) {
    return ct_buffer_start_map(tensor->context, tensor->buffer,
                               (size_t)ct_dense_bytes(&tensor->desc), writing, &tensor->mapped);
}

cl_int ct_tensor_unmap(cleat_tensor *tensor) {
    void *address = tensor->mapped;
    tensor->mapped = NULL;
    return address ? ct_buffer_unmap(tensor->context, tensor->buffer, address) : CL_SUCCESS;
}

cleat_status cleat_tensor_wrap(cleat_context *context, const cleat_tensor_desc *desc,
                               void *opencl_buffer, cleat_tensor **tensor) {
    CT_REQUIRE(tensor);
    *tensor = NULL;
    CT_REQUIRE(context);
    CT_REQUIRE(desc);
    CT_REQUIRE(opencl_buffer);
    return make(context, desc, opencl_buffer, false, tensor);
}

void cleat_tensor_destroy(cleat_tensor *tensor) {
    if (!tensor)
        return;
    ct_transfer_end(tensor);
    ct_tensor_unmap(tensor);
    ct_buffer_destroy(tensor->context, tensor->buffer);
    cleat_context_destroy(tensor->context);
    ct_arena_free(&tensor->arena);
}

const cleat_tensor_desc *cleat_tensor_describe(const cleat_tensor *tensor) {
    return tensor ? &tensor->desc : NULL;
}

void *cleat_tensor_opencl_buffer(const cleat_tensor *tensor) {
    return tensor ? tensor->buffer : NULL;
}

cleat_status ct_check_host_array(const cleat_tensor *tensor, const void *data, size_t bytes) {
    const cleat_tensor_desc *desc = &tensor->desc;
    if (bytes != ct_dense_bytes(desc))
        ct_set_error("the host array has %zu bytes, but %s %s takes %llu", bytes,
                     cleat_dtype_name(desc->dtype), CT_SHAPE_TEXT(&desc->shape),
                     (unsigned long long)ct_dense_bytes(desc));
    else if (!data && bytes > 0)
        ct_set_error("the host array must not be NULL");
    else
        return CLEAT_OK;
    ct_blame("tensor", desc->name);
    return CLEAT_ERROR_ARGUMENT;
}

cleat_status ct_check_not_stale(const cleat_tensor *tensor, uint64_t made_by) {
    if (!ct_queue_has_lost(&tensor->context->queue, made_by))
        return CLEAT_OK;
    ct_set_error("the run that was to write it failed on the device: run the plan again");
    ct_blame("tensor", tensor->desc.name);
    return CLEAT_ERROR_DRIVER;
}

cleat_status cleat_tensor_write(cleat_tensor *tensor, const void *data, size_t bytes) {
    CT_REQUIRE(tensor);
    CT_TRY(ct_check_host_array(tensor, data, bytes));
    CT_TRY(ct_await_upload(tensor));
    tensor->made_by = 0;
    ct_region region = ct_tensor_region(tensor);
    return ct_queue_wait_after(tensor->context,
                               ct_buffer_write(tensor->context, &region, data, false));
}

cleat_status cleat_tensor_read(const cleat_tensor *tensor, void *data, size_t bytes) {
    CT_REQUIRE(tensor);
    CT_TRY(ct_check_host_array(tensor, data, bytes));
    CT_TRY(ct_check_not_stale(tensor, tensor->made_by));
    CT_TRY(ct_queue_finish_uploads(tensor->context));
    ct_region region = ct_tensor_region(tensor);
    return ct_queue_finish_after(tensor->context,
                                 ct_buffer_start_read(tensor->context, &region, data, NULL));
}
