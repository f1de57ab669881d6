"""The 5,000 cases as a plain pytest suite: make data, call the kernel, compare with float64."""

import numpy as np
import pytest
from numpy_mean import mean


@pytest.mark.parametrize("repeat", range(1, 26))
@pytest.mark.parametrize("w", range(1, 21))
@pytest.mark.parametrize("h", range(1, 11))
def test_mean(h, w, repeat):
    x = np.random.default_rng([h, w, repeat]).uniform(-1, 1, (2, h, w)).astype(np.float32)
    expected = x.astype(np.float64).mean(-1)
    np.testing.assert_allclose(mean(x, (-1,)), expected, rtol=1e-5, atol=1e-6)
