// Package faults tests SDS on HBase clusters of its own, which it stops, splits,
// secures and shares. Its tests need the build tag "faults".
package faults
