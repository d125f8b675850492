-- Each shop's sales by the minute in which they were made. A correction counts if it comes within ten minutes.
SET 'execution.checkpointing.interval' = '5 s';
SET 'table.exec.source.cdc-events-duplicate' = 'true';
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE sales (
  id BIGINT,
  shop STRING,
  cents BIGINT,
  sold BIGINT,
  sold_at AS TO_TIMESTAMP_LTZ(sold, 3),
  WATERMARK FOR sold_at AS sold_at - INTERVAL '10' MINUTE,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'kafka',
  'topic' = 'sds.root.sales.changes',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.group.id' = 'totals',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'debezium-json'
);

CREATE TABLE totals (
  shop STRING,
  `minute` TIMESTAMP(3),
  sales BIGINT,
  cents BIGINT
) WITH (
  'connector' = 'kafka',
  'topic' = 'totals',
  'properties.bootstrap.servers' = 'localhost:9092',
  'key.fields' = 'shop;minute',
  'key.format' = 'json',
  'value.format' = 'json'
);

INSERT INTO totals
SELECT shop, window_start, COUNT(*), SUM(cents)
FROM TABLE(TUMBLE(TABLE sales, DESCRIPTOR(sold_at), INTERVAL '1' MINUTE))
GROUP BY shop, window_start, window_end;
