"""A result's charts. They are drawn directly, as matplotlib takes too long for a keystroke."""
