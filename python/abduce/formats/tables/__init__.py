"""Tables as people save them: CSV, TSV, JSON, JSON Lines, Parquet and xlsx."""

from typing import TYPE_CHECKING

from abduce.support.lazy import exports

if TYPE_CHECKING:
    from abduce.formats.tables.read import read_table
    from abduce.formats.tables.table import Table, header_key
    from abduce.formats.tables.write import write_table

__all__ = ["SUFFIXES", "Table", "header_key", "read_table", "write_table"]

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


__getattr__ = exports(
    __name__, {"read": ["read_table"], "table": ["Table", "header_key"], "write": ["write_table"]}
)
