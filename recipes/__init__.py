"""The scripts that train and measure the project's own models. They are not part of the installed package."""
