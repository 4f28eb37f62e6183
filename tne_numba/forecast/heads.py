"""The forecaster's three MLPs: which samples, loss and settings train each."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tne_numba.engine.random import derive
from tne_numba.engine.trainer import Trainer
from tne_numba.forecast import features
from tne_numba.forecast.hazard import logit_offset
from tne_numba.forecast.inputs import N_INPUTS, Inputs
from tne_numba.forecast.loss import logistic_loss, next_event_loss, ranking_loss
from tne_numba.forecast.mlp import MLP, layer_sizes, random_mlp
from tne_numba.forecast.negatives import NegativeSampler
from tne_numba.forecast.sampling import HazardSamples, NextEventSamples, RankingSamples, Samples
from tne_numba.forecast.training import Loss, Settings, train
from tne_numba.store.event_store import EventStore

_MIN_STEPS = 600  # of Adam: minibatches shrink, by up to four times, to give so many
_WEIGHT_DECAY = 0.2
_RECENT, _N_RECENT = 0.05, 2000  # the share of the period, and the samples, that recalibrate


class Heads(NamedTuple):
    """The MLPs behind `score_links`, `recommend` and `predict_proba`."""

    next_event: MLP
    ranking: MLP
    hazard: MLP


def recalibration(hazard: MLP, store: EventStore, inputs: Inputs, bin_ends: np.ndarray) -> float:
    """The offset that makes the hazards right on average over the latest stretch of history."""
    rng, span = np.random.default_rng(0), max(_RECENT * inputs.period, bin_ends[0])
    negatives = NegativeSampler(store.events, store.index, store.targets(), 2, rng)
    samples = HazardSamples(negatives, inputs, _N_RECENT, bin_ends, span)
    if not len(samples):
        return 0.0
    recent = samples.groups(np.arange(len(samples)))
    return logit_offset(hazard(recent.inputs), recent.labels[recent.present])


class HeadTraining:
    """One fit of the three MLPs, with the estimator's `params`."""

    def __init__(
        self,
        store: EventStore,
        inputs: Inputs,
        bin_ends: np.ndarray,
        params: dict[str, Any],
        trainer: Trainer,
    ) -> None:
        self.events, self.is_target, self.inputs = store.events, store.targets(), inputs
        self.bin_ends, self.params, self.trainer = bin_ends, params, trainer
        self.sizes = layer_sizes(N_INPUTS, params["n_hidden"], params["n_components"])

    def run(self) -> tuple[Heads, np.ndarray]:
        """The trained MLPs, and the next-event loss by epoch."""
        ahead = self.trainer.submit(lambda: (self._ranking(), self._hazard()))
        next_event, losses = self._next_event()
        return Heads(next_event, *ahead.result()), losses

    def _next_event(self) -> tuple[MLP, np.ndarray]:
        if self.events.time[0] == self.events.time[-1]:  # no event has a history
            return self._rule(), np.zeros(1)
        samples = NextEventSamples(self._negatives(0), self.inputs, self.params["max_samples"])
        mlp = random_mlp(self.sizes, samples.rng)
        return mlp, self._train(mlp, next_event_loss, samples, n_epochs=2, leading=True)

    def _ranking(self) -> MLP:
        count = min(self.params["max_samples"] // 4, len(self.events))
        samples = RankingSamples(self._negatives(1), self.inputs, count, self.trainer.stopping)
        if not len(samples):
            return self._rule()
        mlp = random_mlp(self.sizes, samples.rng)
        self._train(mlp, ranking_loss, samples, rate_multiplier=0.5)  # its labels are noisier
        return mlp

    def _hazard(self) -> MLP:
        count = min(self.params["max_samples"] // 12, 2 * len(self.events))
        samples = HazardSamples(self._negatives(2), self.inputs, count, self.bin_ends, np.inf)
        mlp = random_mlp(self.sizes, samples.rng)
        widths = np.diff(self.bin_ends, prepend=0)
        mlp.layers()[-1][1][: len(widths)] = np.log(widths / widths.sum()) - 1  # an even rate
        if len(samples):
            self._train(mlp, logistic_loss, samples, weight_decay=0)  # it would bias rare pairs
        return mlp

    def _negatives(self, stream: int) -> NegativeSampler:
        rng = np.random.default_rng(derive(self.trainer.seed, stream))
        n = self.params["n_negatives"]
        return NegativeSampler(self.events, self.inputs.index, self.is_target, n, rng)

    def _train(
        self,
        mlp: MLP,
        loss: Loss,
        samples: Samples,
        n_epochs: int = 1,
        rate_multiplier: float = 1.0,
        weight_decay: float = _WEIGHT_DECAY,
        leading: bool = False,
    ) -> np.ndarray:
        """`n_epochs` is for "auto". Few samples get more epochs and smaller minibatches."""
        params = self.params
        n_epochs = max(n_epochs, min(6000 // len(samples), 4), 1)
        n_epochs = n_epochs if params["n_epochs"] == "auto" else int(params["n_epochs"])
        places = n_epochs * len(samples) * samples.group_size
        batch_size = min(params["batch_size"], max(places // _MIN_STEPS, params["batch_size"] // 4))
        learning_rate = rate_multiplier * params["learning_rate"]
        settings = Settings(n_epochs, learning_rate, batch_size, weight_decay)
        return train(mlp, loss, samples, settings, self.trainer, leading)

    def _rule(self) -> MLP:
        """For events that teach nothing: the pair's events, plus Adamic-Adar, in logs."""
        mlp = MLP(self.sizes)
        first, *others = (W for W, _ in mlp.layers())
        first[[features.PAIR, features.PAIR_BACK, features.NAMES.index("adamic_adar")], 0] = 2, 2, 1
        for W in others:
            W[0, :2] = 1, W is others[-1]
        return mlp
