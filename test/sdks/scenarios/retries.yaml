# A drop, a cut or a hang loses the reply to a call that has run. A late one is answered 504, and runs after its step.
table: t
proxy: true
steps:
  - {do: create, spec: {attributes: {id: int64, n: int64}, primary: [id], transactional: true}}
  - {do: put, record: {id: 1, n: 0}}
  - {do: get, key: &one {id: 1}, requests: 1, connections: 0, except: [browser]}

  - {do: get, key: *one, mishaps: [drop, cut, throttle, late], requests: 5, want: {id: 1, n: 0}}
  - {do: increment, key: *one, by: &plus {n: 1}, mishaps: [drop, cut, throttle, late], requests: 5, want: {n: 1}}
  - {do: increment, key: *one, by: *plus, mishaps: [late], requests: 2, want: {n: 2}}
  - {do: batch, steps: [&add {do: increment, table: t, key: *one, by: *plus}], mishaps: [drop], want: [{held: true, record: {n: 3}}]}
  - {do: group_batch, steps: [*add], mishaps: [drop], want: [{held: true, record: {n: 4}}]}
  - {do: atomic_batch, steps: [*add], mishaps: [drop], want: [{held: true, record: {n: 5}}]}
  - {do: transact, steps: [*add], mishaps: [pass, drop, late], requests: 4, want: !some {attempts: 1}}
  - {do: put, record: &two {id: 2}, exists: false, mishaps: [drop], requests: 2}
  - {do: batch, steps: [{do: remove, key: *two, exists: true}], mishaps: [cut], want: [{held: true}]}
  - {do: scan, want: [{id: 1, n: 6}]}

  # A plain write has no token, except in a browser, which may repeat it unasked.
  - {do: put, record: *two, mishaps: [drop], requests: 1, fails: OutcomeUnknown, except: [browser]}
  - {do: put, record: *two, mishaps: [drop, cut], requests: 3, only: [browser]}
  - {do: put, record: *two, mishaps: [throttle, throttle], requests: 3}
  - {do: enable, mishaps: [cut], requests: 1, fails: OutcomeUnknown}
  - {do: list, mishaps: [cut], requests: 2, want: [t]}

  # After a lost reply, no other failure shows that nothing was written.
  - {do: increment, key: *one, by: *plus, mishaps: [cut, forbid], fails: OutcomeUnknown}
  - {do: increment, key: *one, by: *plus, mishaps: [forbid], requests: 1, fails: Denied}
  - {do: increment, key: *one, by: *plus, mishaps: [redirect], requests: 1, fails: Unsupported}

  # The proxy sets the client's clock far back, the server corrects it, and that lasts.
  - {do: put, record: *two, mishaps: [skew], requests: 3}
  - {do: put, record: *two, requests: 1}

  - {do: connect, timeout_ms: 4000}
  - {do: increment, key: *one, by: *plus, mishaps: [hang], want: {n: 8}}
  - {do: connect, timeout_ms: 1000, max_attempts: 1}
  - {do: increment, key: *two, by: *plus, mishaps: [hang], fails: OutcomeUnknown}
  - {do: get, key: *one, mishaps: [hang], fails: Unavailable}
  - {do: connect, max_attempts: 1}
  - {do: get, key: *one, mishaps: [throttle], requests: 1, fails: Throttled}
  - {do: connect, max_attempts: 2}
  - {do: get, key: *one, mishaps: [throttle, throttle, throttle, cut], requests: 5, want: {id: 1, n: 8}}
  - {do: get, key: *one, mishaps: [cut, cut], requests: 2, fails: Unavailable}
