"""Setting up a stand from the scan page: adding it, the doctor, and its limits."""
