"""Bi-DNE's gradient code, for tests/gradcheck/mutants.py."""

GRADIENTS = {
    "bidne.loss:influence": "",
    "bidne.loss:hinge": "0",
    "bidne.loss:logit": "",
    "bidne.loss:noisy_or": "0",
    "bidne.loss:closure_step": "total z",
    "bidne.loss:project_backward": "",
    "bidne.loss:affinity": "",
    "bidne.growth:Growth.features": "",
    "bidne.growth:Growth.residuals": "",
    "bidne.growth:Growth.edge_gradient": "0",
    "bidne.growth:Growth.gradient": "1",  # the curvature only sizes the step
    "bidne.loss:linked_step": "0 loss",
    "bidne.loss:unlinked_step": "0 loss",
    "bidne.loss:spring_step": "",
    "bidne.loss:smoothness_step": "total",
    "bidne.closure:ClosureStep.finish": "0 theta",
    "bidne.objective:SnapshotObjective.growth_backward": "self._growth_loss samples",
    "bidne.objective:SnapshotObjective.smooth": "loss",
}
