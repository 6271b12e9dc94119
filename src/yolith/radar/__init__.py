"""Ground-penetrating radar: makes a picture from raw traces, and converts its boxes to positions in the ground."""
