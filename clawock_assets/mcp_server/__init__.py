"""The tool table, served over the Model Context Protocol."""
