# The test saves an ID token under the name of each user.
in_a_browser:
  - {do: connect, guarded: true, fails: Invalid, says: use signIn}
  - {do: connect, guarded: true, app: acme/notes, id_token: forged, fails: Denied}
  - {do: connect, guarded: true, app: acme/notes, id_token: !saved ann}
  - {do: put, record: {id: 1, text: mine}}
  - {do: connect, guarded: true, app: acme/notes, id_token: !saved bob}
  - {do: put, record: {id: 2, text: his}}
  - {do: scan, want: [{owner: bob, id: 2, text: his}]}
  - {do: get, key: {owner: ann, id: 1}, fails: Denied}
  - {do: put, record: {owner: ann, id: 1, text: defaced}, fails: Denied}
  - {do: scan, prefix: {owner: ann}, fails: Denied}
  - {do: drop, fails: Denied}
  - {do: connect, guarded: true, key_id: "", secret: "", guest: acme/notes}
  - {do: scan, fails: Denied, says: guest}
