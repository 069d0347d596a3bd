"""The daily check: a control slide scanned again, and set against earlier days."""
