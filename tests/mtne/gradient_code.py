"""MTNE's gradient code, for tests/gradcheck/mutants.py."""

# Each function, with what in it is no part of a gradient: names, and its results by position.
GRADIENTS = {
    "engine.rows:pull": "",
    "engine.rows:pull_toward": "",
    "engine.deferred:pull_deferred": "",
    "engine.deferred:_apply": "i soon",
    "mtne.loss:memory": "",
    "mtne.loss:leg": "",
    "mtne.loss:forward": "0 likelihood",
    "mtne.loss:backward": "",
    "mtne.loss:lift_backward": "",
    "mtne.objective:MTNEObjective.step": "loss lift",
}
