package main

import (
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"syscall"
)

// prepareCommand makes cancellation kill the process group of cmd. It also resets the peak resident
// set size of this process, because Linux initializes the child's peak from that value.
func prepareCommand(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // On failure, small peaks are overestimated.
}

func getPeakMemory(state *os.ProcessState) megabytes {
	return megabytes(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

func getProcessorName() string {
	processor := "Unknown processor"
	info, _ := os.ReadFile("/proc/cpuinfo") // An unreadable file is treated as a missing model name.
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		processor = string(m[1])
	}
	return processor
}
