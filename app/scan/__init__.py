"""Fields from a microscope or from files, streamed through a protocol into a case."""
