# With peepholes and no input gate, the validator looks up the input gate's peephole weights.
op: unidirectional_sequence_lstm
tests:
  - name: onert_lstm_coupled_peepholes
    inputs:
      input: {dtype: float32, data: [[[0]]]}
      weights: {data: [[[0]], [[0]], [[0]]]}
      recurrent_weights: {data: [[[0]], [[0]], [[0]]]}
      peephole_weights: {data: [[0], [0]]}
      output_state_in: {data: [[0]]}
      cell_state_in: {data: [[0]]}
