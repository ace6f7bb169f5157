"""File input and output: delimited tables, directories of bitmaps, and models.

A table passes through `text` (bytes to lines), `delimiters` and `header` (its layout),
`table_reader` (batches of cells), `columns` and `column_roles` (the type and role of each column)
and `schema` (rows to points). `training_table` runs these steps on training rows, and
`query_reader`, with `column_matching`, on query rows. `records` replaces the first four for
frames and mappings.
"""
