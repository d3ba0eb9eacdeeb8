// Package compatibility_test checks that the current code is compatible with the first release: its
// documented Go API and command line, its default sweep, and the files that it stored.
//
// The released programs wrote the files and expected results in testdata, except for findings.accept,
// which is an input. Never regenerate them: a failure here means that a change breaks existing users.
// These tests use only public packages and the three programs.
package compatibility_test
