"""Files and Python objects as tables: columns of cells that have no meaning yet."""
