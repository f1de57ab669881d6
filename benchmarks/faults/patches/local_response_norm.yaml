backend: neon
ops: [local_response_norm]
sources: [local_response_norm.c]
patches:
  - name: float16 squares are held in float16
    fault: narrow accumulator
    edits:
      - - local_response_norm.c
        - "    store_block(plan->squares,"
        - "if (type == OPTEST_FLOAT16) FOR_EACH_VECTOR(v, s) sums.val[v] = widen(narrow(sums.val[v]));\nstore_block(plan->squares,"
  - name: the tap count is held in 8 bits
    fault: narrow accumulator
    edits:
      - [../common/padded_lines.h, ".taps = 2 * radius + 1", ".taps = (uint8_t)(2 * radius + 1)"]

  - name: the element that leaves the window is added and subtracted
    fault: cancellation
    edits:
      - - local_response_norm.c
        - "const block sums = sum_columns(plan->padded, taps, OPTEST_FLOAT32);"
        - |
          block sums = sum_columns(plan->padded, taps, OPTEST_FLOAT32);
          if (taps.start >= taps.stride) {
              const block leaving = load_block(plan->padded, taps.start - taps.stride, taps.lanes, OPTEST_FLOAT32);
              FOR_EACH_VECTOR(v, taps) {
                  const float32x4_t x = vbslq_f32(vcltq_f32(leaving.val[v], vdupq_n_f32(1e30f)), leaving.val[v], vdupq_n_f32(0));
                  sums.val[v] = (sums.val[v] + x) - x;
              }
          }

  - name: the last partial vector is not squared
    fault: vector tail
    edits:
      - - local_response_norm.c
        - "for (; i < length; i += LANES) {\n        store_squares"
        - "for (; i + LANES <= length; i += LANES) {\n        store_squares"
  - name: partial vectors take the square root whatever beta is
    fault: vector tail
    edits:
      - [local_response_norm.c, "&plan->minus_beta, kind);", "&plan->minus_beta, taps.lanes < LANES ? BETA_HALF : kind);"]

  - name: size is taken for the radius
    fault: attribute or window
    edits:
      - [../common/local_response_norm_args.c, "(size_t)size / 2", "(size_t)size"]
  - name: the window leaves its last element out
    fault: attribute or window
    edits:
      - [../common/padded_lines.h, ".taps = 2 * radius + 1", ".taps = radius ? 2 * radius : 1"]
  - name: a window wider than the tensor is cut to half of it
    fault: attribute or window
    edits:
      - [../common/padded_lines.h, "args->radius, args->width - 1", "args->radius, args->width / 2"]
  - name: a square window is scaled by size, not size²
    fault: attribute or window
    edits:
      - [../common/local_response_norm_args.c, "(float)size * (float)size", "(float)size"]
  - name: the shortcut for beta 0.75 is taken near it
    fault: attribute or window
    quick: true
    edits:
      - [../common/padded_lines.h, "args.beta == 0.75f", "__builtin_fabsf(args.beta - 0.75f) < 0.01f"]
  - name: the shortcut for beta 1 is taken for 1.x
    fault: attribute or window
    edits:
      - [../common/padded_lines.h, "args.beta == 1.0f", "(int)args.beta == 1"]

  - name: in_map_1d runs along the height in NCHW
    fault: layout or axis
    edits:
      - [../common/local_response_norm_args.c, "*last = nhwc ? 2 : 3;", "*last = nhwc || !square ? 2 : 3;"]
  - name: axis 0 is taken for no axis
    fault: layout or axis
    edits:
      - - ../common/local_response_norm_args.c
        - 'optest_has(call, "axis") ?'
        - 'optest_has(call, "axis") && (rank < 4 || optest_int(call, "axis")) ?'

  - name: the logarithm's series is three terms short
    fault: low precision
    edits:
      - [power.h, "log2_series, LOG2_TERMS)", "log2_series, LOG2_TERMS - 3)"]
  - name: the exponential's series is three terms short
    fault: low precision
    edits:
      - [power.h, "exp2_series, EXP2_TERMS)", "exp2_series, EXP2_TERMS - 3)"]
  - name: the reciprocal is one Newton step short
    fault: low precision
    edits:
      - - local_response_norm.c
        - "return divide(x, base);"
        - "return x * (vrecpeq_f32(base) * vrecpsq_f32(base, vrecpeq_f32(base)));"

  - name: the right margin is never cleared
    fault: memory
    edits:
      - [../common/padded_lines.h, "padded[margin + length + i] = 0.0f;", ";"]
  - name: the window's height starts one line before the tensor
    fault: memory
    edits:
      - [../common/local_response_norm_args.h, "min_size(radius, centre)", "min_size(radius, centre + (length > 1))"]

  - name: the exponent is kept from the first call that needed it
    fault: state
    edits:
      - - local_response_norm.c
        - "default: return multiply_by_power(x, base, minus_beta);"
        - |
          default: {
              static exponent first;
              if (first.value == 0) first = *minus_beta;
              return multiply_by_power(x, base, &first);
          }

  - name: the power turns NaN into a number
    fault: special values
    edits:
      - [power.h, "vmulq_n_f32(x, y->of_nan)", "x"]
  - name: one NaN lane spoils its whole vector
    fault: special values
    edits:
      - - power.h
        - "return multiply_by_unusual_power(x, base, y);"
        - "return multiply_by_unusual_power(x, base + 0 * vmaxvq_f32(base), y);"

  - name: every power goes through exp and log, in one part
    edits:
      - [local_response_norm.c, "switch (kind) {", "switch (BETA_OTHER) {"]
      - [power.h, "{vcvtq_f32_s32(e), vmulq_f32(s, series)}", "{vdupq_n_f32(0), vcvtq_f32_s32(e) + s * series}"]
  - name: estimates and two Newton steps
    edits:
      - - vector.h
        - "return vdivq_f32(a, vsqrtq_f32(b));"
        - |
          float32x4_t r = vrsqrteq_f32(b);
          for (int step = 0; step < 2; step++) r *= vrsqrtsq_f32(b * r, r);
          return a * r;
      - - vector.h
        - "{ return vdivq_f32(a, b); }"
        - |
          {
              float32x4_t r = vrecpeq_f32(b);
              for (int step = 0; step < 2; step++) r *= vrecpsq_f32(b, r);
              return a * r;
          }
