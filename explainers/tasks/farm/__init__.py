"""Farm: water a tomato plant, a day at a time, and harvest it."""
