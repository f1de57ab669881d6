# With time first, each step moves through `aux_input` by the depth of `input`.
op: bidirectional_sequence_rnn
tests:
  - name: litert_bidirectional_rnn_aux_depth
    inputs:
      input: {dtype: float32, data: [[[0]], [[0]]]}
      aux_input: {data: [[[1, 2]], [[3, 4]]]}
      fw_weights: {data: [[0]]}
      fw_aux_weights: {data: [[1, 0]]}
      fw_recurrent_weights: {data: [[0]]}
      fw_hidden_state_in: {data: [[0]]}
      bw_weights: {data: [[0]]}
      bw_aux_weights: {data: [[0, 0]]}
      bw_recurrent_weights: {data: [[0]]}
      bw_hidden_state_in: {data: [[0]]}
    attrs: {time_major: true, activation: none}
    outputs:
      fw_output: {data: [1, 3]}
