"""Where fields come from: a motorized stand, a manual one, image files or stored crops."""
