description: Every type
key: [flag desc, real, bytes desc]
attributes:
  flag: bool
  real: double
  bytes: binary
  binary_set: binary_set
  bool_set: bool_set
  double_set: double_set
  float: float
  float_set: float_set
  int16: int16
  int16_set: int16_set
  int32: int32
  int32_set: int32_set
  int64: int64
  int64_set: int64_set
  int8: int8
  int8_set: int8_set
  rawbinary: rawbinary
  string: string
  string_set: string_set
