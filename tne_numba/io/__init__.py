"""Files in and out.

Reading is one pass, and each step imports only those before it:

1. `tables/` opens a file or a Python object as a `Table`, and finds its header.
2. `columns/roles.py` says which column is what.
3. `rows.py` collects those columns, and the rest of `columns/` parses their ids, times and numbers.
4. `build.py` drops the rows that are no events, and `kind.py` gives them sides and a direction.

`reader.py` (files) and `frames.py` (Python objects) run these steps.
"""
