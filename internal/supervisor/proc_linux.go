package supervisor

import (
	"bytes"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// prepareSupervision makes this process a subreaper, and returns the attributes of the command's process.
func prepareSupervision() *syscall.SysProcAttr {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)      // Without it, only a daemon escapes.
	_ = os.WriteFile("/proc/self/comm", []byte("supervisor"), 0) // A killall of the caller must not match.
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// listThreads yields the /proc directory of each thread of a process, with the IDs of the thread's children.
// process is a process ID or "self". A process that has exited has no threads.
func listThreads(process string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		tasks := "/proc/" + process + "/task/"
		entries, _ := os.ReadDir(tasks)
		for _, thread := range entries {
			children, _ := os.ReadFile(tasks + thread.Name() + "/children")
			if !yield(tasks+thread.Name(), strings.Fields(string(children))) {
				return
			}
		}
	}
}

// listChildren returns the unreaped children of this process. /proc may belong to another PID namespace, so the
// kernel confirms each ID.
func listChildren() (pids []int) {
	for _, children := range listThreads("self") {
		for _, child := range children {
			pid, _ := strconv.Atoi(child)
			if unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// isCopyOfSelf reports whether the child pid runs this process's executable.
func isCopyOfSelf(pid int) bool {
	self, selfErr := os.Stat("/proc/self/exe")
	child, childErr := os.Stat("/proc/" + strconv.Itoa(pid) + "/exe")
	return selfErr == nil && childErr == nil && os.SameFile(self, child)
}

// IsIdle reports whether no thread of the command or its descendants is runnable or waiting for a disk. It scans
// twice, since a thread can wake one that the scan has passed, and then sleep before the scan reaches it.
func (p *Process) IsIdle() bool {
	for range 2 {
		processes := []string{strconv.Itoa(p.tree.cmd.Process.Pid)}
		for i := 0; i < len(processes); i++ {
			for thread, children := range listThreads(processes[i]) {
				if isRunnable(thread) {
					return false
				}
				processes = slices.Concat(processes, children)
			}
		}
	}
	return true
}

func isRunnable(threadDirectory string) bool {
	stat, _ := os.ReadFile(threadDirectory + "/stat") // The thread may have exited.
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	return bytes.HasPrefix(afterName, []byte(" R")) || bytes.HasPrefix(afterName, []byte(" D"))
}
