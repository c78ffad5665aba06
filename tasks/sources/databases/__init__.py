"""Tables in DuckDB, SQLite and PostgreSQL: finding them, reading them and appending to them."""
