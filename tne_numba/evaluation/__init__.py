"""How good a model is, by the papers' protocols and by honest forecasts. Start with `evaluate`."""
