"""The forecaster's gradient code, for tests/gradcheck/mutants.py."""

# Each function, with what in it is no part of a gradient: names, and its results by position.
GRADIENTS = {
    "forecast.mlp:MLP.backward": "grad_params",
    "forecast.loss:softmax_loss": "0 loss shifted odds",  # their scale cancels
    "forecast.loss:logistic_loss": "0 loss",
    "forecast.loss:ranking_loss": "0 loss",
    "forecast.loss:next_event_loss": "0 loss",
}
