import numpy as np
import pandas as pd
import pytest

import tne_numba as tne


@pytest.fixture(scope="module")
def noise():
    ends = np.random.default_rng(0).integers(200, size=(2, 12_000))
    return tne.as_events(
        pd.DataFrame({"source": ends[0], "target": ends[1], "time": range(12_000)})
    )
