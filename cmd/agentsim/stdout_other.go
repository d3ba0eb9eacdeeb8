//go:build !unix

package main

// waitUntilStdoutCloses never returns on this system, where only a write detects a closed stdout.
func waitUntilStdoutCloses() { select {} }
