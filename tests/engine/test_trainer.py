import _thread
import threading

import numpy as np
import pytest

from tne_numba.engine import Objective, Schedule, Trainer
from tne_numba.errors import TrainingError


@pytest.fixture
def schedule():
    source = np.arange(5000, dtype=np.int32) % 100
    return Schedule(source, (source * 7 + 1) % 100, 100, 1)


class Recording(Objective):
    def __init__(self, act=lambda count: 1.0):
        self.shared, self.rates, self.act = np.zeros(1), [], act

    def step(self, batch, rate, shared):
        self.rates.append(rate)
        shared += rate * np.sin(batch.source.sum() + shared)
        return self.act(len(self.rates)) * len(batch.source)


def train(objective, schedule, n_jobs=1, n_epochs=3, **options):
    with Trainer(0, n_jobs) as trainer:
        return trainer.train(objective, schedule, n_epochs, 0.3, batch_size=100, **options)


def test_the_rate_falls_linearly_and_losses_are_means(schedule):
    objective = Recording()
    assert train(objective, schedule).tolist() == [1, 1, 1]
    np.testing.assert_allclose(
        objective.rates, np.linspace(0.3, 0, len(objective.rates)), atol=0.01
    )


def test_shared_parameters_do_not_depend_on_the_threads(schedule):
    objectives = [Recording() for _ in range(3)]
    for objective, n_jobs in zip(objectives, (1, 2, 16), strict=True):
        train(objective, schedule, n_jobs)
    assert objectives[0].shared == objectives[1].shared == objectives[2].shared != 0


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_loss_that_is_not_finite_is_an_error(schedule, n_jobs):
    with pytest.raises(TrainingError, match="learning_rate"):
        train(Recording(lambda count: np.inf if count % 2 else -np.inf), schedule, n_jobs)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_an_error_in_a_step_reaches_the_caller(schedule, n_jobs):
    with pytest.raises(ZeroDivisionError):
        train(Recording(lambda count: 1 / (count < 20)), schedule, n_jobs)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_ctrl_c_stops_training_and_its_threads(schedule, n_jobs, ctrl_c):
    once = threading.Lock()

    def interrupt(count):
        if count >= 20 and once.acquire(blocking=False):
            _thread.interrupt_main()
        return 1.0

    objective = Recording(interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(objective, schedule, n_jobs, n_epochs=1000)
    assert len(objective.rates) < 1000
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("tne")]


def test_ctrl_c_does_not_wait_for_a_long_task():
    started, released = threading.Event(), threading.Event()
    with pytest.raises(KeyboardInterrupt), Trainer(n_jobs=2) as trainer:
        task = trainer.submit(lambda: started.set() or released.wait(60))
        started.wait()
        raise KeyboardInterrupt
    assert not task.done()
    released.set()


@pytest.mark.parametrize(
    ("curve", "fewest", "most"),
    [
        (lambda n: 1 + np.exp(-n / 30), 120, 300),
        (lambda n: 2 - 1 / (1 + np.exp((200 - n) / 10)), 250, 500),  # starts on a plateau
        (lambda n: 2 - n / 1000, 1000, 1000),
    ],
)
def test_training_stops_once_the_loss_is_flat_and_no_sooner(curve, fewest, most):
    rng = np.random.default_rng(0)
    losses = Trainer().run_epochs(
        lambda epoch: curve(epoch.number) + rng.normal(0, 0.002), 1000, 0.1, tol=0.02
    )
    assert fewest <= len(losses) <= most
