# With the batch first and merged outputs, the second sample's state is looked for in the third's
# place, and the third's just past the end.
op: bidirectional_sequence_lstm
tests:
  - name: litert_bidirectional_lstm_merged
    inputs:
      input: {dtype: float32, data: [[[0]], [[0]], [[0]]]}
      fw_weights: &zeros {data: [[[0]], [[0]], [[0]], [[0]]]}
      fw_recurrent_weights: {data: [[[0]], [[0]], [[1]], [[0]]]}
      fw_output_state_in: {data: [[0], [1], [0]]}
      fw_cell_state_in: {data: [[0], [0], [0]]}
      bw_weights: *zeros
      bw_recurrent_weights: *zeros
      bw_output_state_in: {data: [[0], [0], [0]]}
      bw_cell_state_in: {data: [[0], [0], [0]]}
    attrs: {merge_outputs: true, activation: relu}
