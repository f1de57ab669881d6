/* More functions of tensors that broadcast: extremes, powers, comparisons, logic and select. All
 * but select work on real values in float32, whatever the type. Safe in place. */
#include "broadcast_args.h"
#include "integer_sums.h"
#include "numbers.h"
#include "power.h"

/* The context of a kernel. */
typedef struct {
    float32x4_t (*apply)(float32x4_t a, float32x4_t b);
    bool gives_bool;
} pair_function;

#define FUNCTION(name) static float32x4_t name(float32x4_t a, float32x4_t b)

INLINE float32x4_t truth(uint32x4_t mask) { return vcvtq_f32_u32(vshrq_n_u32(mask, 31)); }

FUNCTION(maximum) { return vmaxq_f32(a, b); }
FUNCTION(minimum) { return vminq_f32(a, b); }
FUNCTION(squared_difference) { return vmulq_f32(vsubq_f32(a, b), vsubq_f32(a, b)); }
FUNCTION(equal) { return truth(vceqq_f32(a, b)); }
FUNCTION(not_equal) { return truth(vmvnq_u32(vceqq_f32(a, b))); }
FUNCTION(less) { return truth(vcltq_f32(a, b)); }
FUNCTION(less_equal) { return truth(vcleq_f32(a, b)); }
FUNCTION(greater) { return truth(vcgtq_f32(a, b)); }
FUNCTION(greater_equal) { return truth(vcgeq_f32(a, b)); }

/* |a|^b, then the special cases of C's pow. */
FUNCTION(power) {
    const float32x4_t zero = vdupq_n_f32(0.0f), one = vdupq_n_f32(1.0f), size = vabsq_f32(a);
    const float32x4_t infinity = vdupq_n_f32(__builtin_inff()),
                      nan = vdupq_n_f32(__builtin_nanf(""));
    /* Beyond 2^40, only a base of 1 gives neither 0 nor infinity. */
    float32x4_t y = multiply_by_exp2s(one, split_log2_of_size(a), clamp(b, -0x1p40f, 0x1p40f));
    const uint32x4_t is_huge = vceqq_f32(size, infinity), rises = vcgtq_f32(b, zero);
    const float32x4_t at_ends = vbslq_f32(veorq_u32(is_huge, rises), zero, infinity);
    y = vbslq_f32(vorrq_u32(is_huge, vceqq_f32(size, zero)), at_ends, y);

    /* From 2^24 up, every float is an even integer. */
    const float32x4_t near = clamp(b, -0x1p24f, 0x1p24f);
    const int32x4_t whole = vcvtq_s32_f32(near);
    const uint32x4_t is_whole = vceqq_f32(vcvtq_f32_s32(whole), near);
    y = vbslq_f32(vandq_u32(is_whole, vshlq_n_u32(vreinterpretq_u32_s32(whole), 31)), a, y);
    y = vbslq_f32(vbicq_u32(vcltq_f32(a, zero), vorrq_u32(is_whole, is_huge)), nan, y);
    y = vbslq_f32(vandq_u32(vceqq_f32(a, a), vceqq_f32(b, b)), y, nan);
    return vbslq_f32(vorrq_u32(vceqq_f32(a, one), vceqq_f32(b, zero)), one, y);
}

INLINE float32x4_t load_operand(const optest_tensor *x, size_t start, size_t stride, size_t i,
                                size_t lanes) {
    const size_t index = start + i * stride, count = stride ? lanes : 1;
    const float32x4_t loaded = x->dtype == OPTEST_FLOAT32
                                   ? load_lanes(x->data, index, count, OPTEST_FLOAT32)
                                   : load_reals(x, index, count);
    return stride ? loaded : vdupq_lane_f32(vget_low_f32(loaded), 0);
}

static optest_status map_pairs(optest_call *call) {
    const pair_function *function = optest_context(call);
    if (!optest_input(call, "lhs")) return optest_reject(call, "lhs is required");
    const optest_dtype type = optest_input(call, "lhs")->dtype;
    const bool is_integer = type == OPTEST_INT32 || type == OPTEST_INT64;
    if (is_integer) return optest_unsupported(call, "float32 cannot hold every value of the type");
    broadcast_args args;
    const char *problem = read_broadcast_args(call, "lhs", "rhs", function->gives_bool, &args);
    if (problem) return optest_reject(call, problem);

    const optest_tensor *output = args.output;
    for (size_t start = 0; start < output->count; start += args.row.length, advance(&args.rows)) {
        for (size_t i = 0; i < args.row.length; i += LANES) {
            const size_t lanes = min_size(args.row.length - i, LANES);
            const float32x4_t a = load_operand(args.lhs, args.rows.a, args.row.a, i, lanes);
            const float32x4_t b = load_operand(args.rhs, args.rows.b, args.row.b, i, lanes);
            const float32x4_t y = function->apply(a, b);
            if (output->dtype == OPTEST_FLOAT32) {
                store_lanes(output->data, start + i, lanes, y, OPTEST_FLOAT32);
            } else {
                store_reals(output, start + i, lanes, y);
            }
        }
    }
    return OPTEST_OK;
}

#define REGISTER_PAIR(name, function, gives_bool)                                                  \
    static const pair_function name##_function = {function, gives_bool};                           \
    OPTEST_REGISTER(name, #name, OPTEST_ANY_TYPE, .run = map_pairs, .context = &name##_function)

REGISTER_PAIR(maximum, maximum, false)
REGISTER_PAIR(minimum, minimum, false)
REGISTER_PAIR(squared_difference, squared_difference, false)
REGISTER_PAIR(pow, power, false)
REGISTER_PAIR(equal, equal, true)
REGISTER_PAIR(not_equal, not_equal, true)
REGISTER_PAIR(less, less, true)
REGISTER_PAIR(less_equal, less_equal, true)
REGISTER_PAIR(greater, greater, true)
REGISTER_PAIR(greater_equal, greater_equal, true)
REGISTER_PAIR(logical_and, minimum, true)
REGISTER_PAIR(logical_or, maximum, true)

/* An input's elements with the shape of `like`, and with its quantisation if `requantises`. */
static const uint8_t *spread_out(optest_call *call, const optest_tensor *input,
                                 const optest_tensor *like, bool requantises) {
    optest_tensor x = *input;
    if (requantises && !same_format(input, like)) {
        x.scale = like->scale, x.zero_point = like->zero_point;
        x.data = optest_scratch(call, x.count * element_bytes(&x));
        requantise_run(&x, 0, input, 0, x.count);
    }
    if (x.count == like->count) return x.data;
    view from = view_of(&x);
    broadcast_view(&from, like->rank, like->shape);
    const view to = dense_view(optest_scratch(call, like->count * from.size), from.size, like->rank,
                               like->shape);
    copy_view(&to, &from);
    return (const uint8_t *)to.data;
}

/* Whether the inputs broadcast to the output's shape, and to no smaller one. */
static bool is_common_shape(const optest_tensor *output, const optest_tensor *const inputs[3]) {
    size_t shape[OPTEST_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1}, *end = shape + OPTEST_MAX_RANK;
    int rank = 0;
    for (int i = 0; i < 3; i++) {
        if (inputs[i]->rank > rank) rank = inputs[i]->rank;
        for (int place = 0; place < inputs[i]->rank; place++) {
            const size_t length = length_from_end(inputs[i], place);
            if (end[-1 - place] == 1) end[-1 - place] = length;
            if (length != 1 && length != end[-1 - place]) return false;
        }
    }
    return has_shape(output, rank, end - rank);
}

OPTEST_KERNEL(select, "select", OPTEST_ANY_TYPE) {
    const optest_tensor *condition = optest_input(call, "condition");
    const optest_tensor *yes = optest_input(call, "on_true"), *no = optest_input(call, "on_false");
    const optest_tensor *output = optest_output(call, "output");
    if (!yes) return optest_reject(call, "on_true is required");
    if (!condition || !no || condition->dtype != OPTEST_BOOL || no->dtype != yes->dtype ||
        output->dtype != yes->dtype ||
        !is_common_shape(output, (const optest_tensor *[]){condition, yes, no})) {
        return optest_reject(
            call, "a bool and two inputs of the output's type must broadcast to its shape");
    }
    const bool can = can_requantise(output, yes) && can_requantise(output, no);
    if (!can) return optest_unsupported(call, "rescaled integers");

    const uint8_t *flags = spread_out(call, condition, output, false);
    const uint8_t *a = spread_out(call, yes, output, true), *b = spread_out(call, no, output, true);
    const int shift = __builtin_ctz((unsigned)element_bytes(output));
    /* For each of eight bytes, the element that it is part of. */
    const uint8x8_t owners =
        vshl_u8((uint8x8_t){0, 1, 2, 3, 4, 5, 6, 7}, vdup_n_s8((int8_t)-shift));
    for (size_t i = 0, bytes = output->count << shift; i < bytes; i += SUM_LANES) {
        const size_t lanes = min_size(bytes - i, SUM_LANES);
        const uint8x8_t chosen =
            vtbl1_u8(load_byte_lanes(flags + (i >> shift), lanes >> shift), owners);
        const uint8x8_t y = vbsl_u8(vtst_u8(chosen, chosen), load_byte_lanes(a + i, lanes),
                                    load_byte_lanes(b + i, lanes));
        store_byte_lanes((uint8_t *)output->data + i, lanes, y);
    }
    return OPTEST_OK;
}
