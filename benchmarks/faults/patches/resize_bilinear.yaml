backend: neon
ops: [resize_bilinear]
sources: [resize_bilinear.c]
patches:
  - name: places are added up
    fault: narrow accumulator
    edits:
      - - resize_bilinear.c
        - "const float unclamped = ((float)i + shift) * ratio - shift;"
        - "static float unclamped;\nunclamped = i ? unclamped + ratio : shift * ratio - shift;"
  - name: indices are held in 8 bits
    fault: narrow accumulator
    edits:
      - - resize_bilinear.c
        - "min_size((size_t)place, length - 1)"
        - "(uint8_t)min_size((size_t)place, length - 1)"

  - name: a partial vector is not blended downwards
    fault: vector tail
    edits:
      - - resize_bilinear.c
        - "blend(above, below, weight)"
        - "blend(above, below, lanes == 1 && c ? 0.0f : weight)"

  - name: a place before the first pixel is extrapolated
    fault: attribute or window
    edits:
      - [resize_bilinear.c, "place - (float)lower}", "unclamped - (float)lower}"]
  - name: align_corners divides by 0 for one output
    fault: attribute or window
    edits:
      - [resize_bilinear.c, " && outputs > 1;", ";"]
      - - resize_bilinear.c
        - "unclamped > 0.0f ? unclamped : 0.0f"
        - "unclamped < 0.0f ? 0.0f : unclamped"
  - name: the ratio is 1 / scale, not that of the lengths
    fault: attribute or window
    edits:
      - - resize_bilinear.c
        - "const float shift ="
        - |-
          if (optest_has(call, "scale") && !by_corners) {
              const float *scale = optest_floats(call, "scale", NULL);
              ratio = 1.0f / scale[(size_t)(length * scale[0]) != outputs];
          }
          const float shift =
      - [resize_bilinear.c, "const float ratio =", "float ratio ="]

  - name: every sample reads the first image
    fault: layout or axis
    edits:
      - [resize_bilinear.c, "n++, input += in.height * input_row", "n++"]

  - name: weights are rounded to float16
    fault: low precision
    edits:
      - [resize_bilinear.c, "place - (float)lower}", "(__fp16)(place - (float)lower)}"]

  - name: the pixel past the edge is read, with no weight
    fault: memory
    edits:
      - - resize_bilinear.c
        - "min_size(lower + 1, length - 1), place - (float)lower}"
        - "lower + 1, lower + 1 < length ? place - (float)lower : 0.0f}"

  - name: both pixels are weighted, and places come from a reciprocal
    edits:
      - - resize_bilinear.c
        - "vfmaq_f32(a, vsubq_f32(b, a), vdupq_n_f32(weight))"
        - "a * (1.0f - weight) + b * weight"
      - - resize_bilinear.c
        - "(float)(length - by_corners) / (float)(outputs - by_corners)"
        - "1.0f / ((float)(outputs - by_corners) / (float)(length - by_corners))"
