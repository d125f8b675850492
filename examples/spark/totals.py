"""Totals each customer's orders in one or more exports: python totals.py FOLDER..."""

import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("totals").getOrCreate()
# mergeSchema reads exports together that have different attributes.
spark.read.option("mergeSchema", "true").parquet(*sys.argv[1:]).createTempView("orders")
totals = spark.sql(
    "SELECT customer, count(*) AS orders, sum(quantity) AS items"
    " FROM orders GROUP BY customer ORDER BY customer"
)
for row in totals.toJSON().collect():
    print(row)
