"""Training a detector: a thin layer over the `ultralytics` package."""
