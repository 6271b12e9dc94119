"""Ground-penetrating radar: from raw traces to a model's picture, and from its boxes back to the ground."""
