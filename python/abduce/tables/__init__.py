"""Tables as people save them: CSV, TSV, JSON, JSON Lines, Parquet and xlsx."""

from typing import TYPE_CHECKING

from abduce.lazy import exports

if TYPE_CHECKING:
    from abduce.tables.read import read_table
    from abduce.tables.table import Table, header_key
    from abduce.tables.write import write_table

__all__ = ["SUFFIXES", "Table", "header_key", "read_table", "write_table"]

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


__getattr__ = exports(
    __name__, {"read": ["read_table"], "table": ["Table", "header_key"], "write": ["write_table"]}
)
