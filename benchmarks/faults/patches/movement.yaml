backend: neon
ops: [concatenation, reshape, pad, gather, hashtable_lookup]
sources: [movement.c, lookup.c]
patches:
  - name: gather's index is held in 16 bits
    fault: narrow accumulator
    edits:
      - - lookup.c
        - "from + row * width, width);\n        }\n        from"
        - "from + (uint16_t)row * width, width);\n        }\n        from"
  - name: keys are compared by subtraction
    fault: narrow accumulator
    edits:
      - - lookup.c
        - "keys[middle] < wanted"
        - "(int32_t)((uint32_t)keys[middle] - (uint32_t)wanted) < 0"

  - name: the fill's tail is zero
    fault: vector tail
    edits:
      - [copy.h, "store_lanes(to, 0, count, values,", "store_lanes(to, 0, count, vdupq_n_f32(0),"]

  - name: pad takes the amount after for the amount before
    fault: attribute or window
    edits:
      - [movement.c, "w.b += (size_t)paddings[2 * axis]", "w.b += (size_t)paddings[2 * axis + 1]"]
  - name: gather clamps a negative index to zero
    fault: attribute or window
    edits:
      - [lookup.c, "index[i] < 0 ? index[i] + length", "index[i] < 0 ? 0"]
  - name: gather does not check for one past the end
    fault: attribute or window
    edits:
      - [lookup.c, "index[i] >= length", "index[i] > length"]

  - name: pad takes rows for contiguous when the last axis has length 1
    fault: layout or axis
    edits:
      - [movement.c, " && w.axes[0].b == 1", ""]
  - name: concatenation steps through every input by the first one's size
    fault: layout or axis
    edits:
      - - movement.c
        - "part->data + slice * count"
        - "part->data + slice * min_size(count, shape_product(optest_input_at(call, 0), axis, part->rank))"

  - name: copies pass through float16
    fault: low precision
    edits:
      - - copy.h
        - "vst1q_f32(to, vld1q_f32(from));"
        - "vst1q_f32(to, widen(narrow(vld1q_f32(from))));"

  - name: the copy's tail reads a whole vector
    fault: memory
    edits:
      - [copy.h, "load_lanes(from, 0, count, OPTEST_FLOAT32)", "vld1q_f32(from)"]
  - name: a lookup above every key reads past them
    fault: memory
    edits:
      - [lookup.c, "row < keys->count && ", ""]
  - name: a miss leaves its row unwritten
    fault: memory
    edits:
      - [lookup.c, "fill_floats(to, 0.0f, width);", ""]

  - name: the pad value is kept from the case before
    fault: state
    edits:
      - - movement.c
        - "const float value = optest_has(call, \"value\") ? optest_float(call, \"value\") : 0.0f;"
        - "static float value;\nif (optest_has(call, \"value\")) value = optest_float(call, \"value\");"

  - name: copies use memcpy
    edits:
      - - copy.h
        - "    for (; count >= LANES; count -= LANES, from += LANES, to += LANES) {"
        - "__builtin_memcpy(to, from, count * sizeof *to);\nfor (count = 0; count;) {"
