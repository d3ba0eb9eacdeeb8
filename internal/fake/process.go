package fake

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/sim/live"
)

// descendantEnv is set for a child process whose only task is to keep the inherited stdout open.
const descendantEnv = "AGENTSIM_DESCENDANT"

// softMemoryLimit makes the collector free copies of a huge line before the heap doubles.
const softMemoryLimit = 512 << 20

// Main runs a program as this process, and exits.
func Main(p Program) {
	dir, err := ctl.FindDir()
	runMain(dir, err, p)
}

func runMain(dir ctl.Dir, dirErr error, p Program) {
	if os.Getenv(descendantEnv) != "" {
		if waitForLaunch, err := dir.ListenForNextLaunch(); err == nil {
			_ = os.Stderr.Close() // The parent waits for this before it exits.
			waitForLaunch(nil)
		}
		os.Exit(0)
	}
	debug.SetMemoryLimit(softMemoryLimit)
	exitProcess(Run(context.Background(), p, System{
		Dir: dir, Args: os.Args[1:], Getenv: os.Getenv, Stdin: openClosableStdin(), Stdout: os.Stdout, Stderr: os.Stderr,
		StdoutUnread: hasUnreadStdout, LeaveStdoutOpen: func() error { return startDescendant(dir) }, ownsProcess: true, dirErr: dirErr,
	}))
}

func startDescendant(dir ctl.Dir) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	descendant := &exec.Cmd{
		Path: executable, Args: os.Args, Stdout: os.Stdout,
		Env: append(os.Environ(), descendantEnv+"=1", "AGENTSIM_DIR="+string(dir)),
	}
	ready, err := descendant.StderrPipe()
	if err != nil {
		return err
	}
	if err := descendant.Start(); err != nil {
		return err
	}
	_, _ = ready.Read(make([]byte, 1)) // Read returns when the descendant closes its stderr.
	return nil
}

func forwardSignals(runner *live.Runner) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for signal := range signals {
			runner.Post("", signal)
		}
	}()
}

// exitOnHangup makes SIGHUP call cleanup and exit with status, even while the engine is blocked.
// If status is 0, the process is terminated by the signal.
func exitOnHangup(status int, cleanup func()) {
	if signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		return
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		<-hangups
		cleanup()
		exitProcess(cmp.Or(status, ctl.SignalStatus(syscall.SIGHUP)))
	}()
}

// exitProcess exits with status code or, if code is negative, raises signal -code where the system has signals.
func exitProcess(code int) {
	if code >= 0 {
		os.Exit(code)
	}
	signal.Reset()
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(syscall.Signal(-code)) == nil {
		time.Sleep(time.Second) // The signal may be delivered to another thread.
	}
	os.Exit(128 - code)
}
