backend: neon
ops: [mean]
sources: [mean.c]
patches:
  - name: float16 is summed in float16
    fault: narrow accumulator
    edits:
      - - strip.h
        - "sums.val[v] = vaddq_f32(sums.val[v], x.val[v]);"
        - "sums.val[v] = type == OPTEST_FLOAT16 ? widen(narrow(sums.val[v] + x.val[v])) : sums.val[v] + x.val[v];"
  - name: the float16 count is held in float16
    fault: narrow accumulator
    edits:
      - [mean.c, "((float)args.length)", "(type == OPTEST_FLOAT16 ? (float)(__fp16)args.length : (float)args.length)"]
  - name: 16-bit lanes take 258 bytes of a column
    fault: narrow accumulator
    quick: true
    edits:
      - [../common/mean_bytes.h, "BYTES_PER_SUM = 256", "BYTES_PER_SUM = 258"]
  - name: pairwise 16-bit sums of a row are emptied too late
    fault: narrow accumulator
    edits:
      - [mean.c, "BYTES_PER_SUM / 2)", "BYTES_PER_SUM)"]
  - name: the quantised count is held in 16 bits
    fault: narrow accumulator
    edits:
      - [../common/mean_args.c, "(double)args->length", "(double)(uint16_t)args->length"]

  - name: row sums are differences of one running sum
    fault: cancellation
    edits:
      - - mean.c
        - "            totals[row] += sum_run(input, split_run(start + row * columns, columns), type);"
        - |
          static float before;
          if (row == 0 || !__builtin_isfinite(before)) before = 0;
          const float after = before + sum_run(input, split_run(start + row * columns, columns), type);
          totals[row] += after - before;
          before = after;

  - name: the last byte after the vectors is dropped from long rows
    fault: vector tail
    edits:
      - [mean.c, "i < count % BYTE_LANES;", "i + (count > 256) < count % BYTE_LANES;"]
  - name: the signed tail is not flipped
    fault: vector tail
    edits:
      - [mean.c, "tail += bytes[i] ^ flip;", "tail += bytes[i];"]
  - name: the fourth accumulator is added twice, and the third not at all
    fault: vector tail
    edits:
      - [strip.h, "vaddq_f32(blocks.val[2], blocks.val[3])", "vaddq_f32(blocks.val[3], blocks.val[3])"]

  - name: a repeated axis cancels itself
    fault: attribute or window
    edits:
      - [../common/mean_args.c, "reduced[axis] = true;", "reduced[axis] = !reduced[axis];"]

  - name: an inner axis of length 1 counts as a group of axes
    fault: layout or axis
    edits:
      - [../common/mean_args.c, "if (length == 1) continue;", "if (length == 1) { if (count > 0 && axis > 0) groups[count++] = (axis_group){1, groups[count - 1].reduced}; continue; }"]
  - name: outer kept axes share one stride
    fault: layout or axis
    quick: true
    edits:
      - [../common/mean_args.c, "stride *= group.length;", ""]

  - name: the result is truncated
    fault: quantisation
    edits:
      - [../common/mean_args.c, "(saturated + 0.5)", "(saturated + 1e-6)"]
  - name: the result is truncated toward the zero point
    fault: quantisation
    quick: true
    edits:
      - [../common/mean_args.c, "(saturated + 0.5)", "(saturated + (saturated < output_offset ? 1 - 1e-6 : 1e-6))"]
  - name: the result wraps above the range
    fault: quantisation
    edits:
      - [../common/mean_args.c, "exact > 255.0 ? 255.0 : exact", "exact > 255.0 ? (double)((int64_t)exact & 255) : exact"]
  - name: the output's zero point is ignored when the scales agree
    fault: quantisation
    edits:
      - [../common/mean_args.c, "output->zero_point + flip", "(input->scale == output->scale ? input : output)->zero_point + flip"]
  - name: the output's scale is ignored
    fault: quantisation
    edits:
      - [../common/mean_args.c, "((double)output->scale * length)", "((double)input->scale * length)"]
  - name: the mean is rounded before it is requantised
    fault: quantisation
    edits:
      - [../common/mean_args.c, "(totals[i] - input_offset)", "((double)(int64_t)(totals[i] / length + 0.5) * length - input_offset)"]
  - name: the multiplier has eight bits
    fault: quantisation
    edits:
      - [../common/mean_args.c, "* multiplier +", "* (multiplier < 0.05 ? multiplier : (int64_t)(multiplier * 256 + 0.5) / 256.0) +"]

  - name: the reciprocal count is one Newton step short
    fault: low precision
    edits:
      - [mean.c, "divide(total, length)", "total * (vrecpeq_f32(length) * vrecpsq_f32(length, vrecpeq_f32(length)))"]
  - name: the float16 total is rounded before it is divided
    fault: low precision
    edits:
      - - mean.c
        - "divide(total, length)"
        - "divide(type == OPTEST_FLOAT16 && vmaxvq_f32(vabsq_f32(total)) < 6e4f ? widen(narrow(total)) : total, length)"

  - name: the byte tail is read as a whole vector
    fault: memory
    edits:
      - [mean.c, "uint32_t tail = 0;", "uint32_t tail = 0;\nuint8_t last[16];\nif (count % 16) vst1q_u8(last, *(const volatile uint8x16_t *)bytes);"]
  - name: the input's sign bits are flipped where it lies
    fault: memory
    edits:
      - [mean.c, "tail += bytes[i] ^ flip;", "tail += ((uint8_t *)bytes)[i] ^= flip;"]

  - name: the divisor is kept while the input's size stays the same
    fault: state
    quick: true
    edits:
      - - mean.c
        - "const float32x4_t length = vdupq_n_f32((float)args.length);"
        - |
          static size_t size;
          static float32x4_t length;
          if (size != args.input->count) size = args.input->count, length = vdupq_n_f32(args.length);

  - name: the tail is masked by a comparison that drops NaN
    fault: special values
    edits:
      - [strip.h, "keep_lanes(tail.val[0],", "keep_lanes(vbslq_f32(vceqq_f32(tail.val[0], tail.val[0]), tail.val[0], vdupq_n_f32(0)),"]
  - name: infinity is clamped to the largest float
    fault: special values
    edits:
      - [mean.c, "divide(total, length)", "clamp(divide(total, length), -3.4e38f, 3.4e38f)"]

  - name: a reciprocal count, and fixed-point requantisation
    quick: true
    edits:
      - [mean.c, "divide(total, length)", "total * (1.0f / (float)args.length)"]
      - - ../common/mean_args.c
        - "const double exact = (totals[i] - input_offset) * multiplier + output_offset;"
        - |
          double fraction = multiplier;
          int64_t total = totals[i] - input_offset, shift = 0;
          for (; fraction >= 1; fraction /= 2) total *= 2;
          for (; fraction < 0.5; fraction *= 2) shift++;
          const int64_t high = (total * (int64_t)(fraction * 0x1p31 + 0.5) + (1 << 30)) >> 31;
          const int64_t size = ((high < 0 ? -high : high) + ((int64_t)1 << shift >> 1)) >> shift;
          const double exact = (high < 0 ? -size : size) + output_offset;
  - name: one accumulator in order, and ties rounded down
    edits:
      - - mean.c
        - "totals[row] += sum_run(input, split_run(start + row * columns, columns), type);"
        - "for (size_t c = 0; c < columns; c++) totals[row] += load_splat(input, start + row * columns + c, type)[0];"
      - [../common/mean_args.c, "(uint8_t)(saturated + 0.5)", "(uint8_t)(255 - (int)(255.5 - saturated))"]
---
backend: sve
ops: [mean]
sources: [mean.c, mean_quantised.c]
patches:
  - name: 16-bit sums are emptied as if vectors had 256 bits
    fault: vector length
    edits:
      - [mean_quantised.c, "BYTES_PER_SUM / 2 * svcntb()", "BYTES_PER_SUM / 2 * 32"]
