# Every SDK runs write under its own name, and then read under every name.
set_up:
  - do: create
    table: types
    spec:
      attributes: {
        writer: string, id: int32, b: bool, i8: int8, i16: int16, i32: int32, i64: int64, f: float, d: double, s: string, bin: binary, raw: rawbinary,
        bs: bool_set, i8s: int8_set, i16s: int16_set, i32s: int32_set, i64s: int64_set, fs: float_set, ds: double_set, ss: string_set, bins: binary_set,
        "123": string, __proto__: string, "größe ✓": int8}
      group: [writer]
      primary: [id]
  - {do: create, table: keys, spec: {attributes: {writer: string, i: int64, d: double, bin: binary}, group: [writer], hashed: true, primary: [i, -d, bin]}}

write:
  - do: put
    table: types
    record: &least {
      writer: !saved writer, id: 1, b: false, i8: -128, i16: -32768, i32: -2147483648, i64: -9223372036854775808,
      f: -3.4028234663852886e+38, d: -1.7976931348623157e+308, s: "", bin: !!binary "", raw: !!binary "",
      bs: !set [], i8s: !set [], i16s: !set [], i32s: !set [], i64s: !set [], fs: !set [], ds: !set [], ss: !set [], bins: !set []}
  - do: put
    table: types
    record: &most {
      writer: !saved writer, id: 2, b: true, i8: 127, i16: 32767, i32: 2147483647, i64: 9223372036854775807,
      f: 3.4028234663852886e+38, d: 1.7976931348623157e+308, s: "\uFEFF'\"\\\r\n\u0001é中\U0001F600\U0010FFFF", bin: !!binary AAH+/4AA, raw: !!binary /wD/,
      bs: !set [true, false], i8s: !set [-128, 0, 127], i16s: !set [-32768, 32767], i32s: !set [-2147483648, 2147483647],
      i64s: !set [-9223372036854775808, -4294967296, -2147483649, -1, 4294967296, 9007199254740993, 9223372036854775807],
      fs: !set [-.inf, 1.401298464324817e-45, 3.0, 3.4028234663852886e+38], ds: !set [-.inf, 5.0e-324, 0.1, 2.0, .inf, .nan],
      ss: !set ["", "1", "01", "\U0001F600"], bins: !set [!!binary "", !!binary AA==, !!binary /w==]}
  - do: batch
    table: types
    steps:
      - {do: put, record: &tiny {writer: !saved writer, id: 3, i64: 9007199254740993, f: 1.401298464324817e-45, d: 5.0e-324}}
      - {do: put, record: &zero {writer: !saved writer, id: 4, i64: -9007199254740993, f: -0.0, d: -0.0}}
      - {do: put, record: &endless {writer: !saved writer, id: 5, i64: 0, f: .inf, d: -.inf}}
      - {do: put, record: &odd {writer: !saved writer, id: 6, f: .nan, d: .nan, "123": digits, __proto__: harmless, "größe ✓": 1}}
  - {do: put, table: types, record: &long {writer: !saved writer, id: 7, s: !repeat [é, 250000]}}
  - {do: increment, table: types, key: {writer: !saved writer, id: 8}, by: {i64: 9223372036854775807, i8: -128}, want: {i64: 9223372036854775807, i8: -128}}
  - do: bulk
    table: keys
    steps:
      - {do: put, record: &k1 {writer: !saved writer, i: -9223372036854775808, d: 0.1, bin: !!binary ""}}
      - {do: put, record: &k2 {writer: !saved writer, i: 9007199254740993, d: .inf, bin: !!binary AA==}}
      - {do: put, record: &k3 {writer: !saved writer, i: 9007199254740993, d: 2.0, bin: !!binary /w==}}
      - {do: put, record: &k4 {writer: !saved writer, i: 9223372036854775807, d: -5.0e-324, bin: !!binary AAE=}}

read:
  - do: scan
    table: types
    prefix: {writer: !saved writer}
    want: [*least, *most, *tiny, *zero, *endless, *odd, *long, {writer: !saved writer, id: 8, i64: 9223372036854775807, i8: -128}]
  - {do: get, table: types, key: {writer: !saved writer, id: 2}, want: *most}
  - {do: get, table: keys, key: *k4, want: *k4}
  - {do: scan, table: keys, prefix: {writer: !saved writer}, page_size: 1, want: [*k1, *k2, *k3, *k4]}
  - {do: page, table: keys, prefix: {writer: !saved writer}, page_size: 1, want: !some {records: [*k1]}}
  - {do: scan, table: keys, prefix: {writer: !saved writer}, start: !saved next, want: [*k2, *k3, *k4]}
