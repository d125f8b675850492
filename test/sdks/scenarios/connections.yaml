table: t
steps:
  - {do: connect, secret: wrong}
  - {do: list, fails: Unauthenticated, says: signature is wrong}
  - {do: connect, endpoint: "https://127.0.0.1/tables", fails: Invalid, says: without a path}
  - {do: connect, key_id: "two\nlines", fails: Invalid}

  # A browser does not say whether a request has left.
  - {do: connect, endpoint: impostor, max_attempts: 2}
  - {do: list, fails: Unavailable}
  - {do: put, record: {id: 1}, fails: Unavailable, except: [browser]}
  - {do: connect, endpoint: nobody, max_attempts: 2}
  - {do: list, fails: Unavailable}
  - {do: put, record: {id: 1}, fails: Unavailable, says: cannot connect, except: [browser]}
