# With no activation, the output is made from the cell gate, and not from the cell state.
op: lstm
tests:
  - name: litert_lstm_no_activation
    inputs:
      input: {dtype: float32, data: [[0]]}
      weights: {data: [[[0]], [[0]], [[0]], [[0]]]}
      recurrent_weights: {data: [[[0]], [[0]], [[0]], [[0]]]}
      output_state_in: {data: [[0]]}
      cell_state_in: {data: [[4]]}
    attrs: {activation: none}
