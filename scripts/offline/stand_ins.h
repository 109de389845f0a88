// Lets Oclgrind count a kernel's loads. These keep every access to memory, but not the results.
//   ALL_GROUPS       work-groups in the real launch
//   SAMPLED_GROUPS   work-groups in the sample
//   FIRST_SAMPLE     the first of those in this launch
//   SUB_GROUP_LANES  work-items in a sub-group, if the kernel uses those
#pragma clang diagnostic ignored "-Weverything"

// Steps of the golden ratio spread a sample evenly, and keep in time with no row or panel.
size_t sampled_group(void) {
    uint group = FIRST_SAMPLE + get_group_id(0);
    return SAMPLED_GROUPS == ALL_GROUPS ? group
                                        : mul_hi((group + 1) * 2654435769u, (uint)ALL_GROUPS);
}
#define get_group_id(axis) sampled_group()
#define get_global_id(axis) (sampled_group() * get_local_size(0) + get_local_id(0))

// Oclgrind has no half arithmetic, so a kernel that uses it has its halves renamed to shorts.
#define LOAD_SHORTS(at, from) ((float)(from)[at])
#define LOAD_SHORTS4(at, from) convert_float4(vload4(at, from))
#define LOAD_SHORTS8(at, from) convert_float8(vload8(at, from))
#define STORE_SHORTS(value, at, to) ((to)[at] = (value))
#define STORE_SHORTS4(value, at, to) vstore4(convert_short4(value), at, to)
#define STORE_SHORTS8(value, at, to) vstore8(convert_short8(value), at, to)

// Nor has it dot products of bytes.
#define arm_dot_acc(a, b, sum) (as_int((a) * (b)) + (sum))

// Intel's sub-groups. A block read counts as one load by each work-item.
#define get_sub_group_id() ((uint)get_local_id(0) / SUB_GROUP_LANES)
#define get_sub_group_local_id() ((uint)get_local_id(0) % SUB_GROUP_LANES)
#define intel_sub_group_shuffle(value, lane) (value)
#define intel_sub_group_block_read4(from) (((const global uint4 *)(from))[get_sub_group_local_id()])
