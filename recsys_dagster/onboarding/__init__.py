"""A first project: `recsys init`, `recsys check` and the simulator."""
