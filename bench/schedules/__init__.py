"""The schedules on even work, uneven work and a crowded machine."""
