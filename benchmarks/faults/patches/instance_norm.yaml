backend: neon
ops: [instance_norm]
sources: [instance_norm.c]
patches:
  - name: float16 squares are summed in float16
    fault: narrow accumulator
    edits:
      - - instance_norm.c
        - "deviation, deviation);"
        - "deviation, deviation);\nif (type == OPTEST_FLOAT16) d.squares.val[v] = widen(narrow(d.squares.val[v]));"
  - name: the pixel count is held in float16
    fault: narrow accumulator
    edits:
      - - instance_norm.c
        - "1.0f / (float)args->pixels;\n    block"
        - "1.0f / (float)(__fp16)args->pixels;\n    block"
  - name: the pixel count is held in 16 bits
    fault: narrow accumulator
    edits:
      - - instance_norm.c
        - "1.0f / (float)args->pixels;\n    const"
        - "1.0f / (float)(uint16_t)args->pixels;\n    const"

  - name: the variance is E[x²] − E[x]², channels last
    fault: cancellation
    quick: true
    edits:
      - [instance_norm.c, "vmulq_n_f32(centre.val[v], inverse_count)", "vdupq_n_f32(0.0f)"]
  - name: the variance is E[x²] − E[x]², channels first
    fault: cancellation
    edits:
      - [instance_norm.c, "sum_run(args->input, plane, type) * inverse_count", "0.0f"]
  - name: the variance is E[x²] − E[x]² in float16 blocks only
    fault: cancellation
    edits:
      - - instance_norm.c
        - "vmulq_n_f32(centre.val[v], inverse_count)"
        - "vmulq_n_f32(centre.val[v], type == OPTEST_FLOAT16 && s.vectors > 1 ? 0 : inverse_count)"

  - name: the tail's empty lanes enter the variance
    fault: vector tail
    edits:
      - [strip.h, "keep_lanes(tail.val[0], r.tail.lanes)", "tail.val[0]"]
  - name: the tail is left out of long planes' variance
    fault: vector tail
    quick: true
    edits:
      - - instance_norm.c
        - "vectors.squares, tail.squares)"
        - "vectors.squares, args->pixels > 64 ? splat_block(vdupq_n_f32(0.0f)) : tail.squares)"
  - name: a single last channel is skipped
    fault: vector tail
    edits:
      - [instance_norm.c, "for (; c < channels; c += LANES)", "for (; c + 1 < channels; c += LANES)"]

  - name: the variance is over n − 1
    fault: attribute or window
    edits:
      - - instance_norm.c
        - "vmaxq_f32(variance, vdupq"
        - "vmaxq_f32(variance / (inverse_count < 1 ? 1 - inverse_count : 1), vdupq"
  - name: epsilon is a floor, not a term
    fault: attribute or window
    edits:
      - [normalize.h, "vaddq_f32(variance, vdupq_n_f32(epsilon))", "vmaxq_f32(variance, vdupq_n_f32(epsilon))"]
  - name: epsilon is at least FLT_EPSILON
    fault: attribute or window
    edits:
      - [normalize.h, "vdupq_n_f32(epsilon)", "vdupq_n_f32(epsilon < 0x1p-23f ? 0x1p-23f : epsilon)"]
  - name: a single beta is ignored
    fault: attribute or window
    edits:
      - [instance_norm.c, "    for (size_t sample", "if (!args.beta.per_channel) args.beta.data = NULL;\nfor (size_t sample"]

  - name: NHWC is walked as NCHW when the width equals the channels
    fault: layout or axis
    edits:
      - - ../common/normalization_args.c
        - "(nhwc || args->pixels == 1)"
        - "((nhwc && input->shape[rank - 2] != args->channels) || args->pixels == 1)"
  - name: only the first sample is normalised
    fault: layout or axis
    edits:
      - [instance_norm.c, "sample * args.channels * args.pixels", "0"]

  - name: the root is one Newton step short
    fault: low precision
    edits:
      - - vector.h
        - "return vdivq_f32(a, vsqrtq_f32(b));"
        - "float32x4_t r = vrsqrteq_f32(b); return a * (r * vrsqrtsq_f32(b * r, r));"
  - name: the float16 mean is rounded to float16
    fault: low precision
    edits:
      - [instance_norm.c, "mean.val[v] = m.mean;", "mean.val[v] = type == OPTEST_FLOAT16 ? widen(narrow(m.mean)) : m.mean;"]

  - name: a single gamma is read as a vector
    fault: memory
    edits:
      - - normalize.h
        - "load_splat(parameter.data, parameter.per_channel ? channel : 0, type)"
        - |
          parameter.per_channel ? load_splat(parameter.data, channel, type)
              : ({ volatile float32x4_t x = load_lanes(parameter.data, 0, LANES, type); vdupq_laneq_f32(x, 0); })
  - name: a plane of one element is never written
    fault: memory
    edits:
      - [instance_norm.c, "    if (!args->channels_last) {", "if (pixels == 1) return;\nif (!args->channels_last) {"]

  - name: the reciprocal count is kept while the channel count stays the same
    fault: state
    edits:
      - - instance_norm.c
        - "const float inverse_count = 1.0f / (float)args->pixels;\n    const"
        - |
          static size_t channels;
          static float inverse_count;
          if (channels != args->channels) channels = args->channels, inverse_count = 1.0f / args->pixels;
          const

  - name: the clamp drops NaN
    fault: special values
    quick: true
    edits:
      - [normalize.h, "vminq_f32(x.val[v], high)", "vminnmq_f32(x.val[v], high)"]
  - name: epsilon underflows in float16, so a constant plane gives NaN
    fault: special values
    edits:
      - - instance_norm.c
        - "    for (size_t sample"
        - "if (type == OPTEST_FLOAT16 && args.epsilon < 0x1p-25f) args.epsilon = 0;\nfor (size_t sample"

  - name: two plain passes
    edits:
      - [instance_norm.c, "error = vmulq_n_f32(sum, inverse_count)", "error = vdupq_n_f32(0.0f)"]
  - name: one pass, shifted by the first element, and folded
    edits:
      - - instance_norm.c
        - "vmulq_n_f32(centre.val[v], inverse_count)"
        - "load_row(args->input, s, 0, type).val[v]"
      - - instance_norm.c
        - "vdupq_n_f32(sum_run(args->input, plane, type) * inverse_count)"
        - "load_splat(args->input, plane.blocks.start, type)"
      - - normalize.h
        - "vfmaq_f32(t.beta.val[v], centred, t.scale.val[v])"
        - "vfmaq_f32(vfmsq_f32(t.beta.val[v], t.mean.val[v], t.scale.val[v]), x.val[v], t.scale.val[v])"
  - name: Welford, channels last
    edits:
      - - instance_norm.c
        - "    normalize_channels(args, s, channel, mean, variance, type);"
        - |
          mean = variance = splat_block(vdupq_n_f32(0.0f));
          for (size_t row = 0; row < s.rows; row++) {
              const block x = load_row(args->input, s, row, type);
              FOR_EACH_VECTOR(v, s) {
                  const float32x4_t gap = x.val[v] - mean.val[v];
                  mean.val[v] += gap * (1.0f / (float)(row + 1));
                  variance.val[v] += gap * (x.val[v] - mean.val[v]);
              }
          }
          FOR_EACH_VECTOR(v, s) variance.val[v] *= inverse_count;
          normalize_channels(args, s, channel, mean, variance, type);
---
backend: sve
ops: [instance_norm]
sources: [instance_norm.c]
patches:
  - name: only four lanes of the squares are added up
    fault: vector length
    edits:
      - [instance_norm.c, "svaddv(svptrue_b32(), squares)", "svaddv(svptrue_pat_b32(SV_VL4), squares)"]
