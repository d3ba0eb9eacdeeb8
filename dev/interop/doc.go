// Package interop tests the fakes with third-party clients, and the simulated host with the real
// agents. Tests that require those programs are skipped unless the variables from .ci/install-peers are set.
// If they are set, the tests run with an empty environment, a temporary HOME and a loopback-only network.
package interop
