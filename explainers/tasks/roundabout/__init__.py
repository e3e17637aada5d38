"""highway-env's `roundabout-v0`, on a compiled simulator."""
