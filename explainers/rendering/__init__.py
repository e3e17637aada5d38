"""From an explanation to what a participant sees: clips, filmstrips, text, and the stimulus set."""
