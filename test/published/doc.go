// Package published tests the server with the SDKs that Xiaomi published, as
// PyPI and Maven Central serve them. The tests need Python 3.10 or later, JDK 17
// and Maven, and run with
//
//	go test -tags sdks ./test/published
package published
