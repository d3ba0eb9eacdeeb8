//go:build !linux

package main

import (
	"math"
	"os"
	"os/exec"
)

func prepareCommand(*exec.Cmd) {}

// getPeakMemory returns NaN, because peak memory is measured only on Linux.
func getPeakMemory(*os.ProcessState) megabytes { return megabytes(math.NaN()) }

func getProcessorName() string { return "Unknown processor" }
