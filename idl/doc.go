// Package idl owns the wire protocol: the Thrift files in this folder and the
// Go code that generate.sh makes of them. Names and numbers are those of the
// published protocol; what SDS adds is marked "an addition" and has a new
// method name or a field id from 100. docs/protocol.md gives the meaning.
//
// No type may refer to itself, since generated readers do not limit recursion.
//
// The generator appends an underscore to type names that end in Result. A field
// with a declared default is no pointer, and is sent whenever it differs from
// that default, so make such structs with their New function.
package idl

//go:generate ./generate.sh
