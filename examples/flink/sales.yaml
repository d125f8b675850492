description: Sales, published to Kafka for examples/flink/totals.sql
key: [id]
attributes:
  id: int64
  shop: string
  cents: int64
  sold: int64   # Unix milliseconds
streams:
  changes: {view: record_image, kafka: debezium_json}
