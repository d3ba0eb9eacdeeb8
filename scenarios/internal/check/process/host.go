package process

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/subprocess"
	"github.com/agentsim/agentsim/internal/supervisor"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
)

// A hostSupervisor tracks every process instance of one host, and their descendants.
type hostSupervisor struct {
	command, env []string
	directory    string
	controller   *ctl.Controller
	emit         func(any)
	redact       func(string) string
	workers      sync.WaitGroup

	mu        sync.Mutex
	instances []*instance
	isClosed  bool
}

// An instance is one process of the host.
type instance struct {
	*subprocess.Process
	tree                 *supervisor.Process
	stderr               tailBuffer
	lineCount, byteCount int // of stdout
}

func (i *instance) launch(cmd *exec.Cmd) (wait, kill func(), err error) {
	i.tree, err = supervisor.Start(cmd)
	return func() { i.tree.Wait() }, i.killGroup, err
}

func (i *instance) killGroup() { i.tree.Signal(supervisor.Group, syscall.SIGKILL) }

// startInstance calls handleLine with each line of the host's stdout, and then handleExit with its status and stderr.
func (h *hostSupervisor) startInstance(handleLine func(*instance, []byte), handleExit func(i *instance, status string)) (*instance, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.isClosed {
		return nil, os.ErrClosed
	}
	i := &instance{}
	cmd := &exec.Cmd{Path: h.command[0], Args: h.command, Env: h.env, Dir: h.directory, Stderr: &i.stderr}
	handleLines := func(batch [][]byte) error { return i.readLines(batch, handleLine) }
	var err error
	i.Process, err = subprocess.Launcher(i.launch).Start(cmd, &h.workers, handleLines, func(err error) {
		if err != nil {
			h.emit(fmt.Errorf("%w: %w", external.ErrProtocol, err))
		} else {
			handleExit(i, strings.TrimSpace(i.tree.Wait().String()+"\n"+i.stderr.format(h.redact)))
		}
	})
	if err != nil {
		return nil, err
	}
	h.instances = append(h.instances, i)
	return i, nil
}

// Limits on the stdout of one instance, which a run keeps in memory.
const (
	maxLines = 100_000
	maxBytes = 512 << 20
)

var errOutputLimit = fmt.Errorf("it wrote more than %d lines or %d MiB to stdout in one cell", maxLines, maxBytes>>20)

var byteOrderMark = []byte("\ufeff")

func (i *instance) readLines(batch [][]byte, handleLine func(*instance, []byte)) error {
	for _, line := range batch {
		i.lineCount, i.byteCount = i.lineCount+1, i.byteCount+len(line)
		if i.lineCount > maxLines || i.byteCount > maxBytes {
			return errOutputLimit
		}
		if len(bytes.TrimSpace(line)) > 0 {
			handleLine(i, line)
		}
	}
	return nil
}

func (i *instance) writeJSON(value any) {
	line, _ := json.Marshal(value, json.Deterministic(true)) // This package's values always marshal.
	i.Send(append(line, '\n'))
}

// waitForExit reports whether i exits before the host has been idle for timeout.
func (h *hostSupervisor) waitForExit(i *instance, timeout time.Duration) bool {
	const pollInterval = 20 * time.Millisecond
	for idleTime := time.Duration(0); idleTime < timeout; {
		select {
		case <-i.Exited():
			return true
		case <-time.After(pollInterval):
			if h.IsIdle() {
				idleTime += pollInterval
			}
		}
	}
	return false
}

// IsIdle implements [external.LiveHost]. A process that sleeps while it waits for the check is not idle.
func (h *hostSupervisor) IsIdle() bool {
	h.mu.Lock()
	instances := h.instances
	h.mu.Unlock()
	hasPendingWork := func() bool {
		return slices.ContainsFunc(instances, (*instance).HasPendingData) || h.controller.HasPendingLaunch()
	}
	return !hasPendingWork() && !slices.ContainsFunc(instances, func(i *instance) bool { return !i.tree.IsIdle() }) && !hasPendingWork()
}

// Close implements [external.LiveHost]. It kills every process of the host.
func (h *hostSupervisor) Close() {
	h.mu.Lock()
	h.isClosed = true
	h.mu.Unlock()
	for _, i := range h.instances {
		i.tree.Close()
	}
	h.workers.Wait()
}

// A tailBuffer keeps the last tailSize bytes that are written to it.
type tailBuffer struct {
	mu   sync.Mutex
	text []byte
}

const (
	tailSize = 64 << 10
	// shownTailSize is smaller than tailSize so that a value is redacted before it is truncated.
	shownTailSize = 1000
)

func (t *tailBuffer) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data[max(len(data)-tailSize, 0):]...)
	t.text = t.text[max(len(t.text)-tailSize, 0):]
	return len(data), nil
}

func (t *tailBuffer) format(redact func(string) string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := redact(string(t.text))
	return strings.ToValidUTF8(text[max(len(text)-shownTailSize, 0):], "")
}
