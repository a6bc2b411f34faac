"""The figures. `movebehav.plot` offers them all under one name."""
