backend: neon
ops: [batch_norm]
sources: [batch_norm.c]
patches:
  - name: x − mean is held in float16
    fault: narrow accumulator
    edits:
      - - normalize.h
        - "vfmaq_f32(t.beta.val[v], centred,"
        - "vfmaq_f32(t.beta.val[v], type == OPTEST_FLOAT16 ? widen(narrow(centred)) : centred,"
  - name: the pixel count is held in 16 bits
    fault: narrow accumulator
    edits:
      - [batch_norm.c, "* args->pixels, args->pixels);", "* args->pixels, (uint16_t)args->pixels);"]

  - name: the last partial vector of a plane is skipped
    fault: vector tail
    edits:
      - [normalize.h, "transform_strip(args, plane.tail, t, type);", ""]
  - name: partial vectors are not clamped
    fault: vector tail
    edits:
      - [normalize.h, ": CLAMP_BOTH) {", ": s.lanes == LANES ? CLAMP_BOTH : CLAMP_NONE) {"]
  - name: only one vector follows the blocks
    fault: vector tail
    edits:
      - [strip.h, "after_blocks / LANES, LANES, LANES)", "after_blocks >= LANES, LANES, LANES)"]
  - name: the third lane of a float16 tail repeats the second
    fault: vector tail
    edits:
      - [vector.h, "vld1_lane_u16(from + 2, bits, 2)", "vld1_lane_u16(from + 1, bits, 2)"]

  - name: epsilon is added outside the root
    fault: attribute or window
    edits:
      - - normalize.h
        - "divide_by_sqrt(gamma, vaddq_f32(variance, vdupq_n_f32(epsilon)))"
        - "divide(gamma, vaddq_f32(square_root(variance), vdupq_n_f32(epsilon)))"
  - name: beta is ignored without gamma
    fault: attribute or window
    edits:
      - - batch_norm.c
        - "if (args.channels_last) {"
        - "if (!args.gamma.data) args.beta = (channel_parameter){0};\nif (args.channels_last) {"
  - name: an upper limit alone is ignored
    fault: attribute or window
    edits:
      - [../common/activation.h, "if (range.high <", "if (range.low > -__builtin_inff() && range.high <"]

  - name: NCHW of width 1 is walked as NHWC
    fault: layout or axis
    edits:
      - [../common/normalization_args.c, "(nhwc || args->pixels == 1)", "(nhwc || input->shape[rank - 1] == 1)"]
  - name: a sample's stride leaves out the channels
    fault: layout or axis
    edits:
      - [batch_norm.c, "(sample * args->channels + c) * args->pixels", "(sample + c) * args->pixels"]
  - name: later bands start at the wrong place if the channels are odd
    fault: layout or axis
    edits:
      - [batch_norm.c, "start = pixel * channels,", "start = pixel * (channels & ~(size_t)1),"]

  - name: the root is one Newton step short
    fault: low precision
    quick: true
    edits:
      - - vector.h
        - "return vdivq_f32(a, vsqrtq_f32(b));"
        - "float32x4_t r = vrsqrteq_f32(b); return a * (r * vrsqrtsq_f32(b * r, r));"
  - name: the scale is rounded to float16
    fault: low precision
    edits:
      - - normalize.h
        - "centred, t.scale.val[v]);"
        - "centred, type == OPTEST_FLOAT16 ? widen(narrow(t.scale.val[v])) : t.scale.val[v]);"
  - name: float16 results are truncated
    fault: low precision
    edits:
      - - vector.h
        - "vcvt_f16_f32(x)"
        - "vcvt_f16_f32((float32x4_t)((uint32x4_t)x & 0xffffe000u))"

  - name: parameters are loaded a whole vector at a time
    fault: memory
    quick: true
    edits:
      - [normalize.h, "channel, s.lanes, type);", "channel, s.lanes < LANES ? LANES : s.lanes, type);"]
  - name: a tail of three is stored as four
    fault: memory
    edits:
      - [vector.h, "if (lanes == LANES) {\n        vst1q_f32(", "if (lanes >= 3) {\n        vst1q_f32("]
  - name: the scale is kept in the variance tensor
    fault: memory
    edits:
      - - normalize.h
        - "    transform_strip(args, plane.blocks, t, type);"
        - |
          if (args->samples == 1) store_lanes((void *)args->variance.data, channel, 1, t.scale.val[0], type);
          transform_strip(args, plane.blocks, t, type);

  - name: the tail overlaps the last vector, which is wrong in place
    fault: state
    edits:
      - - strip.h
        - ".tail = narrow_strip(end - after_vectors,"
        - ".tail = count > LANES ? narrow_strip(end - LANES, after_vectors != 0, LANES, LANES) : narrow_strip(end - after_vectors,"
  - name: epsilon is kept while the channel count stays the same
    fault: state
    edits:
      - - batch_norm.c
        - "if (args.channels_last) {"
        - |
          static size_t channels;
          static float epsilon;
          if (channels != args.channels) channels = args.channels, epsilon = args.epsilon;
          args.epsilon = epsilon;
          if (args.channels_last) {

  - name: relu drops NaN in whole blocks
    fault: special values
    edits:
      - - normalize.h
        - "vmaxq_f32(x.val[v], low)"
        - "sides == CLAMP_LOW ? vmaxnmq_f32(x.val[v], low) : vmaxq_f32(x.val[v], low)"
  - name: zero variance gives a zero scale
    fault: special values
    edits:
      - [normalize.h, "divide_by_sqrt(gamma,", "divide_by_sqrt((float32x4_t)((uint32x4_t)gamma & ~vceqzq_f32(variance)),"]

  - name: scale and shift are folded
    quick: true
    edits:
      - - normalize.h
        - "vfmaq_f32(t.beta.val[v], centred, t.scale.val[v])"
        - "vfmaq_f32(vfmsq_f32(t.beta.val[v], t.mean.val[v], t.scale.val[v]), x.val[v], t.scale.val[v])"
  - name: an estimate and two Newton steps, with no fused multiply-add
    edits:
      - - vector.h
        - "return vdivq_f32(a, vsqrtq_f32(b));"
        - |
          float32x4_t r = vrsqrteq_f32(b);
          for (int step = 0; step < 2; step++) r *= vrsqrtsq_f32(b * r, r);
          return a * r;
      - - normalize.h
        - "vfmaq_f32(t.beta.val[v], centred, t.scale.val[v])"
        - "vaddq_f32(t.beta.val[v], vmulq_f32(centred, t.scale.val[v]))"
---
backend: sve
ops: [batch_norm]
sources: [batch_norm.c]
patches:
  - name: a run is split as if vectors had four lanes
    fault: vector length
    quick: true
    edits:
      - [strip.h, "rows = count / lanes,", "rows = count / 4,"]
  - name: channels advance by at least eight, which is right from 256 bits
    fault: vector length
    edits:
      - [batch_norm.c, "c += svcntw()", "c += svcntw() < 8 ? 8 : svcntw()"]
