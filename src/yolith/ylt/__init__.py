"""The .ylt file format: its container, its documents, their checks, and the migrations of earlier versions."""
