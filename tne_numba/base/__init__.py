"""What all estimators share: parameters, fitting, look-ups by id, saving."""
