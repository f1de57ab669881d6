/* Conversions through float32, and cast, which does nothing else. */
#include "numbers.h"

#include "integer_sums.h"

/* Four elements of any type. */
typedef union {
    float32x4_t f32;
    int32x4_t s32;
    uint16x4_t u16;
    int16x4_t s16;
    uint8x8_t u8;
    int8x8_t s8;
} elements;

float32x4_t load_numbers(const optest_tensor *tensor, size_t index, size_t lanes) {
    const size_t size = element_bytes(tensor);
    elements x = {.s32 = vdupq_n_s32(0)};
    copy_bytes(&x, (const char *)tensor->data + index * size, lanes * size);
    switch (tensor->dtype) {
    case OPTEST_FLOAT32: return x.f32;
    case OPTEST_FLOAT16: return widen(x.u16);
    case OPTEST_BFLOAT16: return vreinterpretq_f32_u32(vshll_n_u16(x.u16, 16));
    case OPTEST_INT32: return vcvtq_f32_s32(x.s32);
    case OPTEST_QASYMM16: return vcvtq_f32_u32(vmovl_u16(x.u16));
    case OPTEST_QSYMM16: return vcvtq_f32_s32(vmovl_s16(x.s16));
    case OPTEST_QSYMM8:
    case OPTEST_QASYMM8_SIGNED: return vcvtq_f32_s32(vmovl_s16(vget_low_s16(vmovl_s8(x.s8))));
    default: return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(x.u8))));
    }
}

/* Ties go to even. A NaN is not rounded, as the carry could make it something else. */
static uint16x4_t narrow_to_bfloat16(float32x4_t x) {
    const uint32x4_t bits = vreinterpretq_u32_f32(x);
    const uint32x4_t odd = vandq_u32(vshrq_n_u32(bits, 16), vdupq_n_u32(1));
    const uint32x4_t rounded = vaddq_u32(vaddq_u32(bits, odd), vdupq_n_u32(0x7fff));
    return vshrn_n_u32(vbslq_u32(vceqq_f32(x, x), rounded, vdupq_n_u32(0x7fc00000)), 16);
}

void store_numbers(const optest_tensor *tensor, size_t index, size_t lanes, float32x4_t x) {
    if (tensor->dtype == OPTEST_BOOL) {
        x = vbslq_f32(vceqq_f32(x, vdupq_n_f32(0.0f)), vdupq_n_f32(0.0f), vdupq_n_f32(1.0f));
    }
    const int32x4_t whole = vcvtq_s32_f32(x);
    const int16x8_t halves = vcombine_s16(vqmovn_s32(whole), vdup_n_s16(0));
    elements y;
    switch (tensor->dtype) {
    case OPTEST_FLOAT32: y.f32 = x; break;
    case OPTEST_FLOAT16: y.u16 = narrow(x); break;
    case OPTEST_BFLOAT16: y.u16 = narrow_to_bfloat16(x); break;
    case OPTEST_INT32: y.s32 = whole; break;
    case OPTEST_QASYMM16: y.u16 = vqmovun_s32(whole); break;
    case OPTEST_QSYMM16: y.s16 = vget_low_s16(halves); break;
    case OPTEST_QSYMM8:
    case OPTEST_QASYMM8_SIGNED: y.s8 = vqmovn_s16(halves); break;
    default: y.u8 = vqmovun_s16(halves);
    }
    const size_t size = element_bytes(tensor);
    copy_bytes((char *)tensor->data + index * size, &y, lanes * size);
}

float32x4_t load_reals(const optest_tensor *tensor, size_t index, size_t lanes) {
    const float32x4_t x = load_numbers(tensor, index, lanes);
    if (!is_quantised(tensor)) return x;
    return vmulq_n_f32(vsubq_f32(x, vdupq_n_f32((float)tensor->zero_point)), tensor->scale);
}

void store_reals(const optest_tensor *tensor, size_t index, size_t lanes, float32x4_t x) {
    if (is_quantised(tensor)) {
        /* Steps too large for the rounder saturate anyway. */
        const float32x4_t rounded =
            vaddq_f32(vmulq_n_f32(x, 1.0f / tensor->scale), vdupq_n_f32(ROUNDER));
        x = vsubq_f32(rounded, vdupq_n_f32(ROUNDER - (float)tensor->zero_point));
    }
    store_numbers(tensor, index, lanes, x);
}

void requantise_run(const optest_tensor *to, size_t to_index, const optest_tensor *from,
                    size_t from_index, size_t count) {
    if (same_format(to, from)) {
        const size_t size = element_bytes(to);
        copy_bytes((char *)to->data + to_index * size, (const char *)from->data + from_index * size,
                   count * size);
        return;
    }
    for (size_t i = 0; i < count; i += LANES) {
        const size_t lanes = min_size(count - i, LANES);
        store_reals(to, to_index + i, lanes, load_reals(from, from_index + i, lanes));
    }
}

static const char *const type_names[] = {
    [OPTEST_FLOAT32] = "float32",
    [OPTEST_FLOAT16] = "float16",
    [OPTEST_BFLOAT16] = "bfloat16",
    [OPTEST_INT32] = "int32",
    [OPTEST_BOOL] = "bool",
    [OPTEST_QASYMM8] = "qasymm8",
    [OPTEST_QASYMM8_SIGNED] = "qasymm8_signed",
};

/* It always saturates. */
OPTEST_KERNEL(cast, "cast", OPTEST_ANY_TYPE) {
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    const size_t type = output->dtype, known = sizeof type_names / sizeof *type_names;
    if (type >= known || !type_names[type] || !optest_is(call, "to", type_names[type]) ||
        !has_shape(output, input->rank, input->shape)) {
        return optest_reject(call, "output must have the input's shape, and the type in `to`");
    }
    if (input->dtype == output->dtype) {
        copy_bytes(output->data, input->data, input->count * element_bytes(input));
        return OPTEST_OK;
    }
    for (size_t i = 0; i < input->count; i += LANES) {
        const size_t lanes = min_size(input->count - i, LANES);
        store_numbers(output, i, lanes, load_numbers(input, i, lanes));
    }
    return OPTEST_OK;
}
