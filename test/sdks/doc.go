// Package sdks tests the seven SDKs as their users get them. Run it with "make test-sdks".
//
// Each package is built from a clone and installed elsewhere. A driver in its language then reads steps
// from standard input, one JSON object a line, and answers each with {"result": …} or {"error": kind, "message": …}.
// Numbers, bytes and sets travel as {"$int": digits}, {"$float": bits in hexadecimal}, {"$bytes": hexadecimal}
// and {"$set": members}. JavaScript answers with "$number" and PHP with "$octets", where they cannot tell two kinds apart.
//
// The files in scenarios hold the steps. Besides its arguments, a step may have:
//
//	want         its result; a null in the answer counts as absent
//	fails, says  the kind of its error, and a part of the message
//	mishaps      what the proxy does to its requests, in order
//	requests     how many of those there must be
//	connections  how many it may open at most
//	only, except the SDKs that it is for, or not for
//
// The tags are !set, !some for a map that may have more entries, !repeat [text, count],
// and !saved for the entry of that name in an earlier result.
package sdks
