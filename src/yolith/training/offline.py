"""Stops Ultralytics from using the network."""

import os


def keep_offline() -> None:
    """Call before `ultralytics` is first imported: it looks for a connection, for its analytics, as it loads."""
    os.environ["YOLO_OFFLINE"] = "true"
    os.environ["YOLO_AUTOINSTALL"] = "false"
    from ultralytics.data import utils
    from ultralytics.utils import plotting

    # Ultralytics downloads a font whatever those variables say. Without that font, its plots use Pillow's own.
    for module in (utils, plotting):
        module.check_font = lambda font="": None  # type: ignore[attr-defined]
