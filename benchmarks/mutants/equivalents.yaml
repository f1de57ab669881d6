# Mutants that no case can kill. The kinds and reasons are model-labelled; confirm.py tests them.

- kind: same values
  reason: Equality is symmetric.
  mutant:
    file: pairs.c
    original: 'FUNCTION(not_equal) { return truth(vmvnq_u32(vceqq_f32(a, b))); }'
    mutated: 'FUNCTION(not_equal) { return truth(vmvnq_u32(vceqq_f32 ( b,a))); }'

- kind: same values
  reason: Having the same type and shape is symmetric.
  mutant:
    file: swiglu.c
    original: 'if (!gate || !up || !same_type_and_shape(gate, up)) {'
    mutated: 'if (!gate || !up || !same_type_and_shape ( up,gate)) {'

- kind: same values
  reason: The minimum of two integers commutes.
  mutant:
    file: attention.c
    original: 'const size_t seen = a.length - min_size(later, a.length);'
    mutated: 'const size_t seen = a.length - min_size ( a.length,later);'

- kind: same values
  reason: The maximum commutes, but for which of two NaNs it passes on.
  mutant:
    file: fold.h
    original: 'return f == FOLD_MAX ? vmaxq_f32(a, b) : f == FOLD_MIN ? vminq_f32(a, b) : vaddq_f32(a, b);'
    mutated: 'return f == FOLD_MAX ? vmaxq_f32 ( b,a) : f == FOLD_MIN ? vminq_f32(a, b) : vaddq_f32(a, b);'

- kind: same values
  reason: Only the spare lanes change, and no stored output depends on them.
  mutant:
    file: integer_sums.h
    original: 'uint64_t bytes = 0;'
    mutated: 'uint64_t bytes = (0-1);'

- kind: same values
  reason: Only the upper four lanes change, and at most four elements are stored.
  mutant:
    file: numbers.c
    original: 'const int16x8_t halves = vcombine_s16(vqmovn_s32(whole), vdup_n_s16(0));'
    mutated: 'const int16x8_t halves = vcombine_s16(vqmovn_s32(whole), vdup_n_s16((0+1)));'

- kind: same values
  reason: >-
    The vector is kept only for one or two adjacent pairs, where it fills lanes that are not stored.
  mutant:
    file: rope.c
    original: 'float32x4x2_t x = {{load_lanes(r->input->data, first, first_lanes, type), vdupq_n_f32(0.0f)}};'
    mutated: 'float32x4x2_t x = {{load_lanes(r->input->data, first, first_lanes, type), vdupq_n_f32(1.0f)}};'

- kind: same values
  reason: The axes are only ever used by name, so their numbers do not matter.
  mutant:
    file: permute.c
    original: 'enum { N, H, W, I, J, C, BLOCK_AXES };'
    mutated: 'enum { N, H , I, W, J, C, BLOCK_AXES };'

- kind: same values
  reason: No caller passes more than four lanes.
  mutant:
    file: vector.h
    original: 'if (lanes == LANES) {'
    mutated: 'if (lanes >= LANES) {'

- kind: same values
  reason: The extra shift by 64 is undefined in C. AArch64 shifts by 0, which adds no bit.
  mutant:
    file: copy.c
    original: 'for (size_t width = 8 * size; width < 64; width *= 2) bits |= bits << width;'
    mutated: 'for (size_t width = 8 * size; width <= 64; width *= 2) bits |= bits << width;'

- kind: same values
  reason: The counter rises by 1, and starts at the limit or below.
  mutant:
    file: depthwise.c
    original: 'for (size_t j = i * multiplier; j < (i + 1) * multiplier; j++) {'
    mutated: 'for (size_t j = i * multiplier; j != (i + 1) * multiplier; j++) {'

- kind: same values
  reason: The count is read only if there are margins, and reading them overwrites it.
  mutant:
    file: slices.c
    original: 'size_t axes, margin_count = 0, blocks = 1, shape[OPTEST_MAX_RANK];'
    mutated: 'size_t axes, margin_count = 1, blocks = 1, shape[OPTEST_MAX_RANK];'

- kind: same values
  reason: Reading the sizes overwrites the count on the next line.
  mutant:
    file: movement.c
    original: 'size_t count = is_even ? (size_t)optest_int(call, "count") : 0, total = 0, unknown = 0;'
    mutated: 'size_t count = is_even ? (size_t)optest_int(call, "count") : (0-1), total = 0, unknown = 0;'

- kind: same values
  reason: Only OPTEST_ANY_TYPE is below OPTEST_FLOAT32, and no tensor has it.
  mutant:
    file: conversion.c
    original: 'if (input->dtype == OPTEST_FLOAT32) {'
    mutated: 'if (input->dtype <= OPTEST_FLOAT32) {'

- kind: same values
  reason: The flip is 0 or 128, and adding 128 is subtracting it, modulo 256.
  mutant:
    file: integer_sums.h
    original: 'return (encoding){flip, (uint8_t)(tensor->zero_point + flip)};'
    mutated: 'return (encoding){flip, (uint8_t)(tensor->zero_point - flip)};'

- kind: same values
  reason: >-
    The quads exceed the whole ones by 0 or 1, and by 1 only from four whole ones up, since
    gemm_format() takes fewer than 16 terms only in whole quads. So the remainder is the difference.
  mutant:
    file: gemm_dot.c
    original: '__builtin_memset(panel->weights + whole, flip, (quads - whole) * sizeof *panel->weights);'
    mutated: '__builtin_memset(panel->weights + whole, flip, (quads % whole) * sizeof *panel->weights);'

- kind: same values
  reason: The count only sizes the scratch memory, which grows.
  mutant:
    file: block_product.c
    original: 'const size_t group_count = (p.rows + GROUP_ROWS - 1) / GROUP_ROWS;'
    mutated: 'const size_t group_count = (p.rows + GROUP_ROWS - 1) + GROUP_ROWS;'

- kind: same values
  reason: The tables may have one more vector, which has room and which no pair reads.
  mutant:
    file: rope.c
    original: 'const size_t padded = (r.pairs + LANES - 1) / LANES * LANES;'
    mutated: 'const size_t padded = (r.pairs + LANES / 1) / LANES * LANES;'

- kind: same values
  reason: >-
    The result is never smaller, so every buffer grows. The sums gain a few quads, whose weights are
    filled with zeros.
  mutant:
    file: panels.h
    original: 'INLINE size_t round_up(size_t x, size_t unit) { return (x + unit - 1) / unit * unit; }'
    mutated: 'INLINE size_t round_up(size_t x, size_t unit) { return (x + unit - 1) + unit * unit; }'

- kind: another path
  reason: The scalar loop looks up every byte, as on Armv7.
  mutant:
    file: byte_tables.h
    original: '#ifdef __aarch64__'
    mutated: '#ifdef __aarch(64+1)__'

- kind: another path
  reason: The widening product gives the same int32 sums as sdot, and they are requantised alike.
  mutant:
    file: processor.h
    original: '#ifdef __aarch64__'
    mutated: '#ifdef __aarch1__'

- kind: another path
  reason: Tiles have four rows, as on Armv7. Each output's terms keep their order.
  mutant:
    file: gemm.h
    original: '#ifdef __aarch64__'
    mutated: '#ifdef __aarch0__'

- kind: another path
  reason: A step takes four terms in place of eight, in the same order.
  mutant:
    file: gemm_float.c
    original: 'enum { TILE_PANELS = 2, STEP_TERMS = 2 * LANES };'
    mutated: 'enum { TILE_PANELS = 2, STEP_TERMS = 1 * LANES };'

- kind: another path
  reason: The weights are loaded a term at a time, and added in the same order.
  mutant:
    file: gemm_float.c
    original: 'const size_t together = lanes >= PANEL_LANES && terms > 1 ? 2 : 1;'
    mutated: 'const size_t together = lanes >= PANEL_LANES && terms > 1 ? 1 : 1;'

- kind: another path
  reason: No target has a stride below its element's size, so runs are copied an element at a time.
  mutant:
    file: copy.c
    original: 'const bool has_runs = w.rank > 0 && w.axes[0].a == size && w.axes[0].b == size;'
    mutated: 'const bool has_runs = w.rank > 0 && w.axes[0].a == size && w.axes[0].b < size;'

- kind: another path
  reason: store_reals() stores a float32 unchanged too.
  mutant:
    file: pairs.c
    original: 'if (output->dtype == OPTEST_FLOAT32) {'
    mutated: 'if (0==1) {'

- kind: another path
  reason: A walk of one axis copies its elements one at a time.
  mutant:
    file: movement.c
    original: 'const size_t width = w.rank > 0 && w.axes[0].b == 1 ? take_axis(&w, 0).length : 1;'
    mutated: 'const size_t width = w.rank > (0+1) && w.axes[0].b == 1 ? take_axis(&w, 0).length : 1;'

- kind: another path
  reason: The exact integer sums are widened more often.
  mutant:
    file: mean.c
    original: 'const size_t steps = min_size(vectors, BYTES_PER_SUM / 2);'
    mutated: 'const size_t steps = min_size(vectors, BYTES_PER_SUM / (2+1));'

- kind: name or message
  reason: Only the kernel's name in messages changes.
  mutant:
    file: mean.c
    original: 'OPTEST_KERNEL(mean_qasymm8_signed, "mean", OPTEST_QASYMM8_SIGNED) {'
    mutated: 'OPTEST_KERNEL(mean_qasymm1_signed, "mean", OPTEST_QASYMM8_SIGNED) {'

- kind: name or message
  reason: Only the kernels' names in messages change.
  mutant:
    file: integer_sums.h
    original: 'OPTEST_REGISTER(name##_qasymm8_signed, op, OPTEST_QASYMM8_SIGNED, __VA_ARGS__)'
    mutated: 'OPTEST_REGISTER(name##_qasymm0_signed, op, OPTEST_QASYMM8_SIGNED, __VA_ARGS__)'

- kind: name or message
  reason: Only the kernel's name in messages changes.
  mutant:
    file: pooling.c
    original: 'OPTEST_KERNEL(l2_pool_f32, "l2_pool_2d", OPTEST_FLOAT32) { return pool(call, l2_floats); }'
    mutated: 'OPTEST_KERNEL(l0_pool_f32, "l2_pool_2d", OPTEST_FLOAT32) { return pool(call, l2_floats); }'

- kind: name or message
  reason: The case is still refused, with an empty reason.
  mutant:
    file: rope.c
    original: 'return optest_reject(call, "cos and sin need a row of the input''s type for each token");'
    mutated: 'return optest_reject(call, "");'

- kind: name or message
  reason: The case is still refused, with an empty reason.
  mutant:
    file: slices.c
    original: 'if (!input) return optest_reject(call, "input is required");'
    mutated: 'if (!input) return optest_reject(call, "");'
    occurrence: 2

- kind: redundant check
  reason: A width of 0 or less is refused later, as an empty window or as one that is too large.
  mutant:
    file: pooling.c
    original: 'if (count != 2 || size[0] < 1 || size[1] < 1) return "window must be two numbers above 0";'
    mutated: 'if (count != 2 || size[0] < 1 || (0==1)) return "window must be two numbers above 0";'

- kind: redundant check
  reason: A negative size becomes a length near 2^64, and the output is refused for not having it.
  mutant:
    file: slices.c
    original: 'if (begins[axis] < 0 || size < 0 || size > left) {'
    mutated: 'if (begins[axis] < 0 || (0==1) || size > left) {'

- kind: unspecified result
  reason: local_response_norm, the only user, leaves the power of a negative base open.
  mutant:
    file: power.h
    original: 'result = vbslq_f32(vcltq_f32(base, zero), vmulq_n_f32(result, y->of_minus_one), result);'
    mutated: '/*result = vbslq_f32(vcltq_f32(base, zero), vmulq_n_f32(result, y->of_minus_one), result);*/'

- kind: unspecified result
  reason: An infinite base has overflowed or comes from an infinite input, and any value passes.
  mutant:
    file: power.h
    original: 'result = vbslq_f32(vceqq_f32(base, infinity), vmulq_n_f32(x, y->of_infinity), result);'
    mutated: '/*result = vbslq_f32(vceqq_f32(base, infinity), vmulq_n_f32(x, y->of_infinity), result);*/'

- kind: inside the bound
  reason: Without the correction it is the plain two-pass variance, which the bound is derived for.
  mutant:
    file: instance_norm.c
    original: 'd.sums.val[v] = vaddq_f32(d.sums.val[v], deviation);'
    mutated: '/*d.sums.val[v] = vaddq_f32(d.sums.val[v], deviation);*/'

- kind: inside the bound
  reason: >-
    Four lanes' sums fall by 2^-13 of a step, where rounding the ratios already moves them by up to
    1/32.
  mutant:
    file: binary.c
    original: 'const integer_sums zeros = {{vdupq_n_s32(0), vdupq_n_s32(0)}};'
    mutated: 'const integer_sums zeros = {{vdupq_n_s32(0), vdupq_n_s32(-1)}};'

- kind: inside the bound
  reason: >-
    The sine moves by about 1e-7 at most, at its peaks, where the bound allows 1.9e-7 for the
    rounding of the angle alone.
  mutant:
    file: circle.h
    original: '1, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0, -1 / 39916800.0, 1 / 6227020800.0,'
    mutated: '1, -1 / 6.0, 1 / 120.0, -1 / 5040.1, 1 / 362880.0, -1 / 39916800.0, 1 / 6227020800.0,'

- kind: inside the bound
  reason: >-
    The sine moves by about 6e-8 at most, at its peaks, where the bound allows 1.9e-7 for the
    rounding of the angle alone.
  mutant:
    file: circle.h
    original: '1, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0, -1 / 39916800.0, 1 / 6227020800.0,'
    mutated: '1, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0, -1 / 39916800.0, (1-1) / 6227020800.0,'

- kind: stale stack
  reason: >-
    It reads a word before `multiples` that the kernel has not set, and refuses the case only if
    that is negative. The word that it writes before `shape` is set again before it is used.
  mutant:
    file: slices.c
    original: 'for (int axis = 0; fits && axis < input->rank; axis++) {'
    mutated: 'for (int axis = -1; fits && axis < input->rank; axis++) {'
