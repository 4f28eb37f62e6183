import matplotlib
import matplotlib.pyplot as plt
import pytest

import tne_numba as tne

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def planted():
    return tne.datasets.make_network(100, 5000, 4, mixing=0.05, n_switching=3, readable=True)


@pytest.fixture(scope="session")
def mtne(planted):
    return tne.MTNE(n_jobs=1).fit(planted.events)


@pytest.fixture(scope="session")
def bidne(planted):
    return tne.BiDNE(snapshots=4, n_jobs=1).fit(planted.events)
