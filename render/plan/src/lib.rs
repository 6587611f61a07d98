//! Escarp's frame planner: what to draw, chosen with no graphics device.
