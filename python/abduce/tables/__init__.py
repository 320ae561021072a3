"""Tables as people save them: CSV, TSV, JSON, JSON Lines, Parquet and xlsx."""

from abduce.tables.read import SUFFIXES, read_table
from abduce.tables.table import Table, header_key
from abduce.tables.write import write_table

__all__ = ["SUFFIXES", "Table", "header_key", "read_table", "write_table"]
