"""A laboratory's routine: its instruments, the daily check and sign-off."""
