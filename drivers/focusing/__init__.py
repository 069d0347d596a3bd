"""The parts of the autofocus. `drivers.focus` puts them together."""
