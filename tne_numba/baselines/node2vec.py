"""node2vec (Grover and Leskovec, KDD 2016): DeepWalk on walks that remember their last step."""

from __future__ import annotations

from typing import ClassVar

from tne_numba.base.params import Rule, number
from tne_numba.baselines.deepwalk import DeepWalk
from tne_numba.baselines.walks import Walker
from tne_numba.graph.events import Events


class Node2Vec(DeepWalk):
    """`DeepWalk` with biased walks. It takes the same parameters, and two more.

    Args:
        p: The weight of the edge back to the last node is divided by this.
        q: The weight of an edge to a node that the last node has no edge to is divided by this.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **DeepWalk._rules,
        "p": number(0.01, 100),
        "q": number(0.01, 100),
    }

    def __init__(
        self,
        n_components: int = 64,
        *,
        p: float = 1.0,
        q: float = 0.5,
        walk_length: int = 20,
        window: int = 10,
        n_epochs: int | str = "auto",
        n_negatives: int = 3,
        learning_rate: float = 0.06,
        batch_size: int = 8192,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            walk_length=walk_length,
            window=window,
            n_epochs=n_epochs,
            n_negatives=n_negatives,
            learning_rate=learning_rate,
            batch_size=batch_size,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.p = p
        self.q = q

    def _walker(self, events: Events) -> Walker:
        return Walker(events.adjacency(), self.walk_length, self.p, self.q)
