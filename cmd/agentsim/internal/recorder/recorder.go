// Package recorder is a recording proxy for an agent's command. It forwards bytes, signals and the exit status
// unchanged, and appends both directions to a recording.
package recorder

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/lines"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/internal/subprocess"
)

// drainTimeout limits how long a blocked stdout delays the exit after a termination signal.
const drainTimeout = time.Second

// Run runs argv on this process's standard streams, appends the launch to the recording at path, and returns
// the child's exit code, or minus the signal that terminated it. The child keeps running if the recording cannot be
// written, and is terminated if stdout cannot. Run returns either write error unless code reports a failure.
func Run(agent, path string, argv []string) (code int, err error) {
	signals := make(chan os.Signal, len(forwardedSignals))
	for _, s := range slices.Concat(forwardedSignals, discardedSignals) {
		if !signal.Ignored(s) { // The child must inherit an ignored signal as ignored.
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)

	runtime.LockOSThread() // Linux sends Pdeathsig when the thread that started the child exits.
	defer runtime.UnlockOSThread()
	child, stdin, stdout, err := startChild(argv)
	if err != nil {
		return 0, err
	}
	writer := newLaunchWriter(path, agent, argv)

	go func() {
		if writer.forwardStream(recording.In, os.Stdin, stdin) == nil {
			writer.writeNote(recording.Note{Event: recording.StdinClosed})
		}
		_, _ = stdin.Close(), os.Stdin.Close()
	}()
	outputDone := make(chan error, 1)
	go func() {
		err := writer.forwardStream(recording.Out, childOutput{stdout}, os.Stdout)
		if err == nil {
			writer.writeNote(recording.Note{Event: recording.StdoutClosed}) // before the host can react to the EOF
		}
		_, _ = stdout.Close(), os.Stdout.Close()
		outputDone <- err
	}()
	exited := make(chan struct{})
	go func() {
		_ = child.Wait()
		childOutput{stdout}.stopBlocking()
		close(exited)
	}()

	outputErr := superviseChild(child.Process, writer, signals, exited, outputDone)
	code = subprocess.Status(child.ProcessState)
	writer.writeNote(recording.Note{Event: recording.Exit, Code: &code})
	if err := writer.close(); err != nil && code == 0 {
		return 0, fmt.Errorf("recording is incomplete: %w", err)
	}
	if outputErr != nil && (code == 0 || !errors.Is(outputErr, os.ErrDeadlineExceeded)) {
		return 0, outputErr
	}
	return code, nil
}

// superviseChild forwards signals to child until it has exited and its output is forwarded. It returns the
// error from outputDone, or one that wraps [os.ErrDeadlineExceeded] after drainTimeout.
func superviseChild(
	child *os.Process, writer *launchWriter, signals <-chan os.Signal, exited <-chan struct{}, outputDone <-chan error,
) (outputErr error) {
	var (
		isTerminating bool
		drainDeadline <-chan time.Time
	)
	sendSignal := func(s os.Signal) {
		writer.writeNote(recording.Note{Event: recording.Kill, Signal: getSignalName(s)})
		_ = child.Signal(s)
	}
	for exited != nil || outputDone != nil {
		if isTerminating && exited == nil && drainDeadline == nil {
			drainDeadline = time.After(drainTimeout)
		}
		select {
		case s := <-signals:
			if slices.Contains(forwardedSignals, s) {
				sendSignal(s)
			}
			isTerminating = isTerminating || slices.Contains(terminationSignals, s)
		case <-exited:
			exited = nil
		case outputErr = <-outputDone:
			outputDone = nil
			if outputErr != nil && exited != nil {
				sendSignal(terminateSignal)
			}
		case <-drainDeadline:
			return fmt.Errorf("write to stdout blocked for %v: %w", drainTimeout, os.ErrDeadlineExceeded)
		}
	}
	return outputErr
}

func startChild(argv []string) (child *exec.Cmd, stdin io.WriteCloser, stdout *os.File, err error) {
	child = exec.Command(argv[0], argv[1:]...)
	stdin, err = child.StdinPipe()
	if err != nil {
		return nil, nil, nil, err
	}
	stdout, writeEnd, err := os.Pipe() // Wait would close a StdoutPipe before its output is read.
	if err != nil {
		return nil, nil, nil, err
	}
	defer writeEnd.Close()
	child.Stdout, child.Stderr, child.SysProcAttr = writeEnd, os.Stderr, newProcessAttributes()
	return child, stdin, stdout, child.Start()
}

// forwardStream copies source to destination until EOF. Each line is recorded before its last byte is forwarded,
// so a response never precedes its request in the recording.
func (w *launchWriter) forwardStream(direction recording.Direction, source io.Reader, destination io.Writer) error {
	tee := &delayedTee{source: source, destination: destination}
	for {
		err := lines.Read(tee, func(batch [][]byte) error {
			w.writeLines(direction, batch)
			return nil
		})
		if !errors.Is(err, lines.ErrTooLong) {
			return errors.Join(err, tee.flush())
		}
		w.writeNote(recording.Note{Event: recording.LineTooLong})
	}
}

// A delayedTee is an [io.TeeReader] that writes the bytes of each Read at the start of the next Read.
type delayedTee struct {
	source      io.Reader
	destination io.Writer
	pending     []byte
}

func (t *delayedTee) Read(p []byte) (n int, err error) {
	if err := t.flush(); err != nil {
		return 0, err
	}
	n, err = t.source.Read(p)
	t.pending = p[:n]
	return n, err
}

func (t *delayedTee) flush() (err error) {
	if len(t.pending) > 0 {
		_, err = t.destination.Write(t.pending)
	}
	t.pending = nil
	return err
}
