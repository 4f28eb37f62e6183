"""Files in and out.

Reading is one pass: `tables/` opens a table, `columns/roles.py` says which column is what,
`rows.py` collects those columns, and `build.py` turns their ids and times into `Events`.
"""
