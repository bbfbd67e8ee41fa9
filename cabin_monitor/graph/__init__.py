"""The rig file, and the graph of stages that it describes."""
