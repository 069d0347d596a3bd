"""A laboratory's models, and which of them is in use."""
