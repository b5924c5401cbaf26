"""The files that agent hosts read, written from what a project commits."""
