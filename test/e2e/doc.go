// Package e2e tests the built binary as users run it, on the engine that storetest chooses.
package e2e
