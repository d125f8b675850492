table: orders
steps:
  - {do: create, spec: {attributes: {id: int64, item: string, n: int8, f: float, d: double, paid: bool, code: binary, tags: string_set, "it's?": int8}, primary: [id]}}
  - {do: get, key: &key {id: 1}, want: null}
  - {do: put, record: {id: 1, item: rope, n: 5, paid: null}}
  - {do: put, record: {id: 1, tags: !set [a]}}
  - {do: get, key: *key, want: {id: 1, item: rope, n: 5, tags: !set [a]}}
  - {do: get, key: *key, attributes: [n], want: {n: 5}}
  - {do: get, key: *key, attributes: [paid], want: {}}
  - {do: increment, key: *key, by: {n: -2}, want: {n: 3}}
  - {do: remove, key: *key, attributes: [tags]}
  - {do: remove, key: *key, attributes: [], fails: Invalid}
  - {do: get, key: *key, want: {id: 1, item: rope, n: 3}}

  # Nothing is rounded or cut.
  - {do: put, record: {id: 1, n: 128}, fails: Invalid, says: without loss}
  - {do: put, record: {id: 1, n: 1.5}, fails: Invalid}
  - {do: put, record: {id: 1, f: 0.1}, fails: Invalid}
  - {do: put, record: {id: 1, d: 9007199254740993}, fails: Invalid}
  - {do: put, record: {id: 1, item: "\0"}, fails: Invalid}
  - {do: put, record: {id: 1, tags: !set [a, 1]}, fails: Invalid, except: [cpp]}
  - {do: put, record: {id: 1, colour: red}, fails: Invalid, says: colour}
  - {do: put, record: {id: 1, item: !repeat [x, 524288]}, fails: TooLarge, says: "524288"}
  - {do: increment, key: *key, by: {n: 125}, fails: Invalid, says: overflows}
  - {do: get, key: {id: null}, fails: Invalid}
  - {do: get, table: missing, key: *key, fails: NotFound, says: missing}

  # Conditions read the field first.
  - {do: put, record: *key, exists: false, fails: ConditionFailed}
  - {do: put, record: {id: 2}, exists: true, fails: ConditionFailed}
  - {do: put, record: *key, compare: [n, "==", 3]}
  - {do: put, record: *key, compare: [n, "!=", 3], fails: ConditionFailed}
  - {do: put, record: *key, compare: [n, "<", 4]}
  - {do: put, record: *key, compare: [n, "<", 3], fails: ConditionFailed}
  - {do: put, record: *key, compare: [n, "<=", 3]}
  - {do: put, record: *key, compare: [n, "<=", 2], fails: ConditionFailed}
  - {do: put, record: *key, compare: [n, ">", 2]}
  - {do: put, record: *key, compare: [n, ">", 3], fails: ConditionFailed}
  - {do: put, record: *key, compare: [n, ">=", 3]}
  - {do: put, record: *key, compare: [n, ">=", 4], fails: ConditionFailed}

  # The arguments of a filter stay values.
  - {do: put, record: {id: 1, item: "it's $1 \\ ?", paid: true, d: 1.0e-7, code: !!binary /w==, "it's?": 1}}
  - {do: put, record: *key, compare: [code, "==", !!binary /w==]}
  - {do: put, record: *key, where: ["item == ? and paid == ? and d == ? and n -? == 5", "it's $1 \\ ?", true, 1.0e-7, -2]}
  - {do: put, record: *key, where: ["[it's?] == ? and item != '?''?' and id > ? and d < ?", 1, -9223372036854775808, 1.0e+21]}
  - {do: put, record: *key, where: ["item == ?", "x' or true or item == '"], fails: ConditionFailed}
  - {do: put, record: *key, where: ["item == ? or ?", x], fails: Invalid, says: placeholders}
  - {do: put, record: *key, where: ["item == '?", "' or true or '"], fails: Invalid}
  - {do: put, record: *key, where: ["d == ?", .nan], fails: Invalid}
  - {do: remove, key: *key, attributes: [item], where: ["not paid"], fails: ConditionFailed}
  - {do: remove, key: *key, where: ["paid"]}
  - {do: remove, key: *key}
  - {do: get, key: *key, want: null}

  # Threads share a client, and each increment gives another sum. The Go SDK has its own tests for these two.
  - {do: share, key: *key, times: 50, want: 50, except: [go, php]}
  # Each driver lists those of its language's own mistakes that are not refused, and a secret that printing shows.
  - {do: misuse, want: [], except: [go, cpp]}
