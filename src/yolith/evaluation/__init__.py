"""`yolith eval`: labelled images in, accuracy out."""
