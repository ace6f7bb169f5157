"""The demos' data. CREDITS.txt says whose it is."""
