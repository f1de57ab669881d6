backend: neon
ops: [transpose, space_to_depth, depth_to_space]
sources: [permute.c]
patches:
  - name: the corner beyond the tiles is skipped
    fault: vector tail
    edits:
      - - permute.c
        - "row < tiled_rows ? tiled_columns : 0; c < across.length;"
        - "row < tiled_rows ? tiled_columns : 0; c < (row < tiled_rows || !tiled_rows || !tiled_columns ? across.length : tiled_columns);"

  - name: the mode is ignored under nchw
    fault: attribute or window
    edits:
      - - permute.c
        - "[optest_is(call, \"mode\", \"crd\")]"
        - "[!nchw && optest_is(call, \"mode\", \"crd\")]"

  - name: a block's rows and columns are swapped
    fault: layout or axis
    edits:
      - [permute.c, "{N, H, W, I, J, C}", "{N, H, W, J, I, C}"]
  - name: a tile's middle rows are swapped
    fault: layout or axis
    edits:
      - [permute.c, "vst1q_f32(to + i * to_stride,", "vst1q_f32(to + 2 * i * to_stride,"]
      - [permute.c, "(i + 2) * to_stride", "(2 * i + 1) * to_stride"]

  - name: the last tile overruns its rows
    fault: memory
    edits:
      - - permute.c
        - "tiled_rows = down.length & -LANES"
        - "tiled_rows = (down.length + (down.length > 4)) & -LANES"
