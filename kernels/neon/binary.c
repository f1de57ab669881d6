/* add, sub, mul, div and prelu. Safe in place.
 *
 * Any broadcast comes down to rows in which each operand is either contiguous or one value. */
#include "activation.h"
#include "steps.h"
#include "strip.h"
#include "walk.h"

typedef enum { ADD, SUB, MUL, DIV, PRELU } operation;

typedef struct {
    const optest_tensor *lhs, *rhs, *output;
    activation range;
    walk rows; /* a is lhs and b is rhs; the output follows in order */
    walk_axis row;
} binary_args;

/* Shapes align at their last axis, and a missing axis has length 1. */
static size_t length_from_end(const optest_tensor *tensor, int place) {
    return place < tensor->rank ? tensor->shape[tensor->rank - 1 - place] : 1;
}

/* Returns why the case is invalid, or NULL. */
static const char *read_binary_args(const optest_call *call, operation op, binary_args *args) {
    const optest_tensor *lhs = optest_input(call, op == PRELU ? "input" : "lhs");
    const optest_tensor *rhs = optest_input(call, op == PRELU ? "alpha" : "rhs");
    const optest_tensor *output = optest_output(call, "output");
    if (!lhs || !rhs || !output) return "two inputs and an output are required";
    if (rhs->dtype != lhs->dtype || output->dtype != lhs->dtype) return "the types must agree";
    if (output->rank != (lhs->rank > rhs->rank ? lhs->rank : rhs->rank)) {
        return "output must have the higher rank of the inputs";
    }
    *args = (binary_args){.lhs = lhs, .rhs = rhs, .output = output};
    size_t lhs_stride = 1, rhs_stride = 1;
    for (int place = 0; place < output->rank; place++) {
        const size_t a = length_from_end(lhs, place), b = length_from_end(rhs, place);
        if (a != b && a != 1 && b != 1) return "the shapes do not broadcast";
        const size_t length = a == 1 ? b : a;
        if (length_from_end(output, place) != length) return "output must have the broadcast shape";
        add_axis(&args->rows, length, a == 1 ? 0 : lhs_stride, b == 1 ? 0 : rhs_stride);
        lhs_stride *= a;
        rhs_stride *= b;
    }
    args->row = take_axis(&args->rows, 0);
    return op == PRELU ? NULL : read_activation(call, &args->range);
}

/* float32. */

INLINE float32x4_t apply(operation op, float32x4_t a, float32x4_t b, activation range) {
    switch (op) {
    case ADD: return clamp(vaddq_f32(a, b), range.low, range.high);
    case SUB: return clamp(vsubq_f32(a, b), range.low, range.high);
    case MUL: return clamp(vmulq_f32(a, b), range.low, range.high);
    case DIV: return clamp(divide(a, b), range.low, range.high);
    default: return vbslq_f32(vcltq_f32(a, vdupq_n_f32(0.0f)), vmulq_f32(a, b), a);
    }
}

typedef struct {
    const float *data;
    bool repeats; /* constant at each use */
} operand;

INLINE block load_operand(operand x, strip s, size_t row) {
    return x.repeats ? splat_block(vld1q_dup_f32(x.data))
                     : load_row(x.data, s, row, OPTEST_FLOAT32);
}

INLINE void float_strip(operation op, operand lhs, operand rhs, float *output, strip s,
                        activation range) {
    for (size_t row = 0; row < s.rows; row++) {
        block a = load_operand(lhs, s, row);
        const block b = load_operand(rhs, s, row);
        FOR_EACH_VECTOR(v, s) a.val[v] = apply(op, a.val[v], b.val[v], range);
        store_row(output, s, row, a, OPTEST_FLOAT32);
    }
}

INLINE void float_rows(operation op, binary_args *args, bool lhs_repeats, bool rhs_repeats) {
    const run r = split_run(0, args->row.length);
    float *output = args->output->data;
    do {
        const operand lhs = {(const float *)args->lhs->data + args->rows.a, lhs_repeats};
        const operand rhs = {(const float *)args->rhs->data + args->rows.b, rhs_repeats};
        float_strip(op, lhs, rhs, output, r.blocks, args->range);
        float_strip(op, lhs, rhs, output, r.vectors, args->range);
        float_strip(op, lhs, rhs, output, r.tail, args->range);
        output += args->row.length;
    } while (advance(&args->rows));
}

INLINE optest_status float_binary(optest_call *call, operation op) {
    binary_args args;
    const char *problem = read_binary_args(call, op, &args);
    if (problem) return optest_reject(call, problem);
    if (args.output->count == 0) return OPTEST_OK;
    if (args.row.a == 0) {
        float_rows(op, &args, true, false);
    } else if (args.row.b == 0) {
        float_rows(op, &args, false, true);
    } else {
        float_rows(op, &args, false, false);
    }
    return OPTEST_OK;
}

OPTEST_KERNEL(add_f32, "add", OPTEST_FLOAT32) { return float_binary(call, ADD); }
OPTEST_KERNEL(sub_f32, "sub", OPTEST_FLOAT32) { return float_binary(call, SUB); }
OPTEST_KERNEL(mul_f32, "mul", OPTEST_FLOAT32) { return float_binary(call, MUL); }
OPTEST_KERNEL(div_f32, "div", OPTEST_FLOAT32) { return float_binary(call, DIV); }
OPTEST_KERNEL(prelu_f32, "prelu", OPTEST_FLOAT32) { return float_binary(call, PRELU); }

/* qasymm8, computed in float32 steps of the output and rounded to an integer once. */

typedef struct {
    encoding lhs, rhs, output;
    float lhs_ratio, rhs_ratio, product_ratio;
    activation range;
} rescaling;

static rescaling rescaling_of(const binary_args *args) {
    const float scale = args->output->scale;
    return (rescaling){
        .lhs = encoding_of(args->lhs),
        .rhs = encoding_of(args->rhs),
        .output = encoding_of(args->output),
        .lhs_ratio = args->lhs->scale / scale,
        .rhs_ratio = args->rhs->scale / scale,
        .product_ratio = args->lhs->scale / scale * args->rhs->scale,
        .range = {args->range.low / scale, args->range.high / scale},
    };
}

INLINE uint8x8_t apply_to_bytes(operation op, uint8x8_t lhs, uint8x8_t rhs, rescaling r) {
    const steps a = decode(lhs, r.lhs), b = decode(rhs, r.rhs);
    steps y;
    UNROLLED for (int v = 0; v < 2; v++) {
        if (op == ADD) {
            const float32x4_t scaled = vmulq_n_f32(a.val[v], r.lhs_ratio);
            y.val[v] = vfmaq_f32(scaled, b.val[v], vdupq_n_f32(r.rhs_ratio));
        } else {
            y.val[v] = vmulq_n_f32(vmulq_f32(a.val[v], b.val[v]), r.product_ratio);
        }
        y.val[v] = clamp(y.val[v], r.range.low, r.range.high);
    }
    return encode(y, r.output);
}

INLINE optest_status quantised_binary(optest_call *call, operation op) {
    binary_args args;
    const char *problem = read_binary_args(call, op, &args);
    if (problem) return optest_reject(call, problem);
    if (args.output->count == 0) return OPTEST_OK;
    const rescaling r = rescaling_of(&args);
    const walk_axis row = args.row;
    uint8_t *output = args.output->data;
    do {
        const uint8_t *lhs = (const uint8_t *)args.lhs->data + args.rows.a;
        const uint8_t *rhs = (const uint8_t *)args.rhs->data + args.rows.b;
        for (size_t i = 0; i < row.length; i += STEP_LANES) {
            const size_t lanes = min_size(row.length - i, STEP_LANES);
            const uint8x8_t a = row.a ? load_byte_lanes(lhs + i, lanes) : vld1_dup_u8(lhs);
            const uint8x8_t b = row.b ? load_byte_lanes(rhs + i, lanes) : vld1_dup_u8(rhs);
            store_byte_lanes(output + i, lanes, apply_to_bytes(op, a, b, r));
        }
        output += row.length;
    } while (advance(&args.rows));
    return OPTEST_OK;
}

OPTEST_KERNEL(add_qasymm8, "add", OPTEST_QASYMM8) { return quantised_binary(call, ADD); }
OPTEST_KERNEL(mul_qasymm8, "mul", OPTEST_QASYMM8) { return quantised_binary(call, MUL); }
