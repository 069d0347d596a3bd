"""The autofocus. `tracker` puts its parts together."""
