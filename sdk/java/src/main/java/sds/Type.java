package sds;

/** The type of an attribute. */
public enum Type {
  BOOL,
  INT8,
  INT16,
  INT32,
  INT64,
  FLOAT,
  DOUBLE,
  STRING,
  BINARY,
  RAWBINARY,
  BOOL_SET,
  INT8_SET,
  INT16_SET,
  INT32_SET,
  INT64_SET,
  FLOAT_SET,
  DOUBLE_SET,
  STRING_SET,
  BINARY_SET
}
