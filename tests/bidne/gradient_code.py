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
    "bidne.layout:part_pull": "",
    "bidne.objective:spring_step": "loss total",
    "bidne.objective:smooth_step": "total",
}
