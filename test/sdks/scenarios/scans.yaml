table: t
steps:
  - do: create
    spec:
      attributes: {g: string, id: int64, price: double, tags: string_set}
      group: [g]
      hashed: true
      primary: [id]
      indexes: {dearest: {key: [-price]}, by_tag: {key: [tags], kind: global}}
  - do: bulk
    steps:
      - {do: put, record: &a1 {g: a, id: 1, price: 2.5, tags: !set [x, y]}}
      - {do: put, record: &a2 {g: a, id: 2, price: 9.5}}
      - {do: put, record: &a3 {g: a, id: 3, price: 0.5}}
      - {do: put, record: &b1 {g: b, id: 1, price: 4.5, tags: !set [y]}}
  - {do: scan, page_size: 3, want: [*a1, *a2, *a3, *b1]}
  - {do: scan, reverse: true, limit: 3, page_size: 2, want: [*b1, *a3, *a2]}
  - {do: scan, prefix: {g: a}, start: {id: 2}, want: [*a2, *a3]}
  - {do: scan, prefix: {g: a}, stop: {id: 2}, want: [*a1]}
  - {do: scan, prefix: {g: a, id: 2}, want: [*a2]}
  - {do: scan, prefix: {g: c}, want: []}
  - {do: scan, start: {g: a, id: 3}, stop: {g: b}, attributes: [price], want: [{price: 0.5}, {price: 4.5}]}
  - {do: scan, where: ["price > ?", 3], page_size: 1, want: [*a2, *b1]}
  - {do: scan, index: dearest, prefix: {g: a}, page_size: 1, want: [*a2, *a1, *a3]}
  - {do: scan, index: by_tag, prefix: {tags: y}, page_size: 1, want: [*a1, *b1]}
  - {do: count, page_size: 3, want: 4}
  - {do: count, prefix: {g: a}, where: ["price > 1"], want: 2}
  - {do: count, limit: 3, page_size: 2, want: 3}
  - {do: page, page_size: 3, want: {records: [*a1, *a2, *a3], next: !some {$snapshot: null}}}
  - {do: page, start: !saved next, want: {records: [*b1]}}
  - {do: scan, prefix: {g: a}, start: {g: b}, fails: Invalid, says: prefix}
  - {do: scan, limit: -1, fails: Invalid}
  - {do: scan, where: ["price >"], fails: Invalid}
  - {do: scan, index: missing, prefix: {g: a}, fails: Invalid, says: missing}
  - {do: put, record: {g: q, id: 7, price: 1.5, tags: !set [z]}}
  - do: sql
    statement: SELECT tags, id * price AS total, NULL AS empty FROM t WHERE g = :g AND id = :id
    record: {g: q, id: 7}
    mishaps: [drop]
    want: [[tags, total, empty], [{tags: !set [z], total: 10.5}], 1]
  - {do: sql, statement: DELETE FROM t, record: {}, fails: Invalid, says: only SELECT}

  # A page's next has the table's own types, which the prefix need not have.
  - {do: create, table: loose, spec: {attributes: {tag: binary, price: double, id: int64}, primary: [tag, price, id]}}
  - {do: put, table: loose, record: {tag: é, price: 5, id: 1}}
  - {do: put, table: loose, record: {tag: é, price: 5, id: 2}}
  - {do: page, table: loose, prefix: {tag: é, price: 5}, page_size: 1, attributes: [id]}
  - {do: page, table: loose, prefix: {tag: é, price: 5}, start: !saved next, attributes: [id], want: {records: [{id: 2}]}}
