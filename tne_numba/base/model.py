"""The life of every estimator: check, fit, update, save, load."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.params import SHARED_RULES, Rule
from tne_numba.engine.memory import ensure_memory
from tne_numba.engine.trainer import Trainer
from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.overlap import without_held
from tne_numba.io.frames import as_events
from tne_numba.io.locking import FileVersion, file_version, locked
from tne_numba.io.model_file import Saved, read_model, write_model
from tne_numba.registry import model_class, model_name

M = TypeVar("M", bound="Model")
U = TypeVar("U", bound="Updatable")


class Model(BaseEstimator):
    """A scikit-learn estimator of events.

    A subclass writes `_fit`, `_state` and `_restore`. `_fit` runs on a copy, which replaces the
    model only on success.

    Attributes:
        events_: The events that the model has seen.
    """

    _rules: ClassVar[dict[str, Rule]] = {}  # for parameters beyond the shared ones
    _fixed: ClassVar[tuple[str, ...]] = ("n_components",)  # parameters that an update must keep
    _keeps_loops: ClassVar[bool] = False
    _loaded_from: FileVersion | None = None
    events_: Events
    # For a model that lacks these parameters.
    random_state: Any = 0
    n_jobs: int | None = 1
    verbose: bool = False

    @property
    def nodes_(self) -> np.ndarray:
        """The user's ids, in order of first appearance."""
        check_is_fitted(self)
        return self.events_.nodes

    def check_params(self) -> None:
        """Raise an `InputError` that names the first bad parameter."""
        rules = {**SHARED_RULES, **self._rules}
        for name, value in self.get_params(deep=False).items():
            if name in rules:
                rules[name].check(name, value)

    def fit(self: M, events: Any, y: None = None) -> M:
        """Learn from `Events`, or from anything that `as_events` takes. `y` is ignored."""
        self.check_params()
        events = self._usable(as_events(events))
        draft = type(self)(**self.get_params(deep=False))
        draft._begin(events)
        return self._adopt(draft, lambda trainer: draft._fit(events, trainer))

    def _begin(self, events: Events) -> None:
        self.events_ = events
        params = self.get_params(deep=False)
        self._shape_ = {name: params[name] for name in self._fixed if name in params}
        self._loaded_from = None

    def _usable(self, events: Events) -> Events:
        return events if self._keeps_loops else events.without_loops()

    def _adopt(self: M, draft: M, learn: Callable[[Trainer], None]) -> M:
        events = draft.events_
        job = f"{type(self).__name__} on {len(events):,} events and {events.n_nodes:,} nodes"
        ensure_memory(draft._memory(events), job)
        state = self.random_state
        if not isinstance(state, int | np.integer):
            state = check_random_state(state).randint(2**31 - 1)
        with Trainer(int(state), self.n_jobs, bool(self.verbose)) as trainer:
            learn(trainer)
        draft._check_result()
        self.__dict__.update(draft.__dict__)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to an `.npz` file that `tne_numba.load` opens. Atomic; no pickle.

        Saving over the file that the model came from is refused if another process has replaced
        that file since, for its update would be lost.
        """
        check_is_fitted(self)
        name = model_name(type(self))
        state = {"events": self.events_, **self._state()}
        with locked(path):
            source = self._loaded_from
            same_file = source is not None and source.path == os.path.realpath(path)
            if same_file and file_version(path) not in (None, source):
                raise InputError(
                    f"{os.fspath(path)} has changed since this model was loaded from it: "
                    "use tne_numba.updating, which makes updates take turns, or save elsewhere"
                )
            write_model(path, name, self._saved_params(), state)
            if same_file:
                self._loaded_from = file_version(path)

    def describe(self) -> dict[str, str]:
        """What `tne info` says of a fitted model beyond its events and parameters, by heading."""
        check_is_fitted(self)
        return {}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "events_")

    def _memory(self, events: Events) -> int:
        """About how many bytes fitting needs, beyond the events themselves."""
        return 12 * events.n_nodes * getattr(self, "n_components", 0) + 64 * len(events)

    def _fit(self, events: Events, trainer: Trainer) -> None:
        """Set the fitted attributes. `trainer` holds the seed, threads and progress bar."""
        raise NotImplementedError

    def _check_result(self) -> None:
        """Raise a `TrainingError` if what was learned is not fit to be a result."""

    def _saved_params(self) -> dict[str, Any]:
        """The parameters as JSON can hold them."""
        params = self.get_params(deep=False) | self._shape_
        if isinstance(params.get("random_state"), np.random.RandomState):
            params["random_state"] = None
        return params

    def _state(self) -> dict[str, Any]:
        """What to save beside the events: numeric arrays and JSON values, by name."""
        raise NotImplementedError

    def _restore(self, saved: Saved) -> None:
        """Take back what `_state` gave, through the checks of `saved`. `events_` is set."""
        raise NotImplementedError


class Updatable(Model):
    """A model that can learn on from new events. A subclass writes `_update`.

    `_update` runs on a shallow copy, so it must bind new arrays and leave the old ones as they are.
    """

    def partial_fit(self: U, events: Any, y: None = None, *, overlap: str = "auto") -> U:
        """Learn from further events. New nodes get rows at the end; old rows stay comparable.

        Args:
            events: Read as the model's own events were.
            overlap: What to do with events that equal some that the model holds: "skip" them,
                "keep" them as true repeats, or "auto": skip a plain overlap, and else refuse.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(events)
        self.check_params()
        for name, value in self._shape_.items():
            if getattr(self, name) != value:
                raise InputError(f"{name} was {value!r} in fit, and an update cannot change it")
        earlier = self.events_
        later = without_held(earlier, self._usable(as_events(events, like=earlier)), overlap)
        if not len(later):
            return self
        draft = copy.copy(self)
        draft.events_ = earlier.extend(later)
        return self._adopt(draft, lambda trainer: draft._update(earlier, later, trainer))

    def _update(self, earlier: Events, later: Events, trainer: Trainer) -> None:
        """Learn on from `later`. `events_` is already `earlier.extend(later)`."""
        raise NotImplementedError


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model written by `save`. Runs no code from the file, and checks all that it holds."""
    version, saved = file_version(path), read_model(path)
    try:
        model = model_class(saved.model)().set_params(**saved.params)
        model.check_params()
        model._begin(saved.events("events"))
        model._restore(saved)
    except ValueError as error:
        raise InputError(f"{os.fspath(path)} is not a valid model: {error}") from error
    model._loaded_from = version
    return model


@contextmanager
def updating(path: str | os.PathLike[str]) -> Iterator[Any]:
    """Load a model, and save it in place when the block ends well. Other updates wait meanwhile."""
    with locked(path):
        model = load(path)
        yield model
        model.save(path)
