// Package exchange tests ingest and export with the real programs at the other end: MariaDB, Debezium,
// Kafka, MongoDB, Flink, DuckDB and Spark. Run it with "make test-exchange".
package exchange
