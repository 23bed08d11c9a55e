"""The work of a run: its frontier, the workers that visit it, and how their results are stored."""
