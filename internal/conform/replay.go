package conform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/mailbox"
	"github.com/agentsim/agentsim/internal/recording"
)

// A replay is one attempt to reproduce a recording with the fake.
//
// A recording shows when the host wrote a line, not when the agent read it. So each input is queued in
// pendingInputs, and whenever a frame is expected the replay decides the next move: the fake reads an input
// or executes an action. The plan lists the decisions that deviate from the default.
type replay struct {
	*Replayer
	dialect
	sandbox    *sandbox
	controller *ctl.Controller
	launched   chan *ctl.Connection
	matcher    *matcher

	fakes                        []*heldFake
	pendingInputs                []input
	unmatchedFrames              []outputFrame // written by the fake
	expectedFrame                outputFrame   // the latest frame of the real agent, with the fake's ids
	armedFaults                  []string      // injected faults that may be delaying output
	realNamer, fakeNamer         recording.Namer
	realSubagents, fakeSubagents subagentList
	lastFrameMillis              float64
	hasRealOutput                bool // whether the latest real process has written a frame
	realStderr                   string
	lineNumber                   int

	attempt
}

// An attempt is the result of a replay.
type attempt struct {
	plan               plan
	progress           int // entries replayed, plus 1 if the final checks passed
	differences        []Difference
	firstMismatchIndex int // len(decisions) at the first difference
	decisions          []decision
	transcript         []string
}

type input struct {
	recording.Entry
	// afterIdle is true if the real agent was idle before this input, so the fake must have no action left either.
	afterIdle bool
}

type outputFrame struct {
	name           string
	line           []byte
	subagentNumber int // 1-based index of the Codex sub-agent that wrote the frame, or 0
}

// idleThresholdMillis is the gap in wire traffic after which the real agent counts as idle.
const idleThresholdMillis = 190

// errDiverged ends a replay whose frames can no longer be aligned with the recording.
var errDiverged = errors.New("diverged")

// unusedModelURL is the model URL in the fake's configuration. The fake never connects to it.
const unusedModelURL = "http://127.0.0.1:1"

func (rp *Replayer) replayPlan(ctx context.Context, entries []recording.Entry, plan plan) (attempt, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, agentTimeout, fmt.Errorf("the fake did not respond within %v", agentTimeout))
	defer cancel()
	r := &replay{Replayer: rp, dialect: dialects[rp.Program.Name], plan: plan, matcher: newMatcher(rp.Strict), launched: make(chan *ctl.Connection, 1)}
	var err error
	if r.sandbox, err = newSandbox(r.dialect, unusedModelURL); err != nil {
		return attempt{}, err
	}
	defer r.sandbox.close()
	for _, entry := range entries {
		r.realSubagents.addThreads(entry.Frame)
	}
	defer r.killFakes()
	path, err := r.installFake(ctx)
	if err != nil {
		return attempt{}, err
	}
	defer r.controller.Close()
	defer cancel()
	for r.progress < len(entries) && err == nil {
		if err = r.replayEntry(ctx, path, entries[r.progress:]); err == nil {
			r.progress++
		}
	}
	if err == nil {
		err = r.expectNoMoreOutput(ctx)
	}
	if err == nil {
		r.progress++
	} else if errors.Is(err, errDiverged) {
		err = nil
	}
	return r.attempt, err
}

func (r *replay) installFake(ctx context.Context) (string, error) {
	path, err := r.Program.Install(r.sandbox.root)
	if err != nil {
		return "", err
	}
	dir := ctl.Dir(filepath.Join(r.sandbox.root, ctl.AdjacentDirName))
	if r.Version != "" {
		if err := r.Program.Configure(dir, ctl.Command{Verb: ctl.Version, Name: r.Version}); err != nil {
			return "", err
		}
	}
	r.controller = ctl.NewController(dir)
	r.controller.OwnsLaunches = true
	r.controller.OnLaunch = func(process *ctl.Connection) {
		_, _ = process.Execute(ctx, ctl.Command{Verb: ctl.Hold}) // If process has exited, the next command detects it.
		select {
		case r.launched <- process:
		case <-ctx.Done():
		}
	}
	return path, r.controller.Connect()
}

// killFakes sends SIGKILL, which avoids waiting for a held process to handle SIGTERM.
func (r *replay) killFakes() {
	for _, child := range r.fakes {
		child.sendSignal(os.Kill)
	}
}

func (r *replay) getLatestFake() *heldFake { return r.fakes[len(r.fakes)-1] }

// replayEntry replays entries[0]. The later entries are lookahead.
func (r *replay) replayEntry(ctx context.Context, path string, entries []recording.Entry) error {
	entry, note := entries[0], entries[0].Note()
	r.lineNumber = entry.Line
	switch {
	case note.Event == recording.Env:
		r.sandbox.setenv(note.Name, note.Value)
	case note.Event == recording.Spawn:
		return r.spawnFake(ctx, path, note, entries[1:])
	case len(r.fakes) == 0 && entry.Direction != recording.OffWire:
		return fmt.Errorf("line %d: frame precedes the first spawn entry", entry.Line)
	case len(r.fakes) == 0:
	case entry.Direction == recording.In, slices.Contains(inputEvents, note.Event):
		if entry.Direction == recording.In {
			r.realNamer.Name(recording.In, entry.Frame)
		}
		r.pendingInputs = append(r.pendingInputs, input{Entry: entry, afterIdle: r.hasRealOutput && entry.Millis-r.lastFrameMillis >= idleThresholdMillis})
		r.lastFrameMillis = entry.Millis
		if note.Process != "" {
			return r.deliverAllInputs(ctx)
		}
	case entry.Direction == recording.Out:
		r.lastFrameMillis, r.hasRealOutput = entry.Millis, true
		return r.expectOutput(ctx, entry.Frame)
	case note.Event == recording.StdoutText:
		for line := range strings.Lines(note.Text) {
			if err := r.expectOutput(ctx, []byte(strings.TrimSuffix(line, "\n"))); err != nil {
				return err
			}
		}
	case note.Event == recording.Stderr:
		r.realStderr = note.Text
	case note.Event == recording.Exit && note.Code != nil:
		return r.expectExit(ctx, *note.Code)
	}
	return nil
}

var inputEvents = []string{recording.StdinText, recording.StdinClosed, recording.Kill, recording.ModelReleased}

func (r *replay) spawnFake(ctx context.Context, path string, note recording.Note, rest []recording.Entry) error {
	if err := r.expectNoMoreOutput(ctx); err != nil {
		return err
	}
	if note.PID != 0 {
		r.inferEnvironment(rest)
	}
	args, err := r.getLaunchArgs(note)
	if err != nil {
		return err
	}
	for i, arg := range args {
		args[i] = r.matcher.translateIDs(arg)
	}
	child := &heldFake{controller: r.controller, output: mailbox.New[[]byte]()}
	if child.process, err = r.sandbox.startProcess(ctx, path, args, func(line []byte) { child.output.Put(line) }); err != nil {
		return err
	}
	if len(rest) > 0 && rest[0].Note().Event == recording.StdinClosed {
		_ = child.Stdin.Close() // A one-shot launch may read stdin to EOF before it connects to the controller.
		r.progress++
	}
	r.fakes = append(r.fakes, child)
	r.hasRealOutput, r.realStderr = false, ""
	r.transcript = append(r.transcript, "spawn "+strings.Join(args, " "))
	return r.collectOutput(child.waitForStart(ctx, r.launched))
}

// collectOutput moves the fake's unread lines to r.unmatchedFrames, and returns err unchanged.
func (r *replay) collectOutput(err error) error {
	child := r.getLatestFake()
	for _, line := range child.unreadLines {
		r.fakeSubagents.addThreads(line)
	}
	for i := range min(len(r.realSubagents), len(r.fakeSubagents)) { // A thread ID may first appear as an object key.
		r.matcher.bindIDs(r.realSubagents[i], r.fakeSubagents[i])
	}
	for _, line := range child.unreadLines {
		line = r.sandbox.canonicalizePaths(line)
		name, _ := r.fakeNamer.Name(recording.Out, line)
		r.transcript = append(r.transcript, name+" "+string(line))
		if !r.isIgnored(name) {
			r.unmatchedFrames = append(r.unmatchedFrames, r.fakeSubagents.newFrame(name, line))
		}
	}
	child.unreadLines = nil
	return err
}

func (r *replay) deliverAllInputs(ctx context.Context) error {
	for len(r.pendingInputs) > 0 {
		if _, err := r.advanceOneMove(ctx, false); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) expectNoMoreOutput(ctx context.Context) error {
	if err := r.deliverAllInputs(ctx); err != nil {
		return err
	}
	if len(r.unmatchedFrames) > 0 {
		return r.reportDivergence("no further output")
	}
	return nil
}

func (in input) isKill() bool {
	signal, _ := ctl.LookupSignal(in.Note().Signal)
	return signal == os.Kill
}

// deliverInput sends the oldest pending input to the fake, and waits until the fake has read it.
func (r *replay) deliverInput(ctx context.Context) error {
	in, child := r.pendingInputs[0], r.getLatestFake()
	r.pendingInputs = r.pendingInputs[1:]
	note := in.Note()
	if in.Direction == recording.In {
		note.Text = r.matcher.translateInput(in.Frame)
	} else if note.Event != recording.StdinText {
		r.transcript = append(r.transcript, strings.TrimSpace(note.Event+" "+note.Signal))
	}
	switch note.Event {
	case recording.ModelReleased:
		if err := child.sendCommand(ctx, ctl.Command{Verb: ctl.Release}); err != nil {
			return err
		}
		return child.flushOutput(ctx)
	case recording.StdinClosed:
		_ = child.Stdin.Close() // Stdin is already closed if the fake has exited.
		return r.waitForFinalInput(ctx, child, "process:eof")
	case recording.Kill:
		signal, ok := ctl.LookupSignal(note.Signal)
		if !ok {
			return fmt.Errorf("line %d: unknown signal %q", in.Line, note.Signal)
		}
		if note.Process == "first" {
			child = r.fakes[max(len(r.fakes)-2, 0)]
		}
		child.sendSignal(signal)
		return r.waitForFinalInput(ctx, child, "process:signal")
	}
	name, _ := r.fakeNamer.Name(recording.In, []byte(note.Text))
	r.transcript = append(r.transcript, name+" "+note.Text)
	child.writeLine(r.sandbox.localizePaths(note.Text))
	return child.waitForEntry(ctx, "in")
}

// waitForFinalInput waits until child records an input, matching pattern, that may make it exit.
func (r *replay) waitForFinalInput(ctx context.Context, child *heldFake, pattern string) error {
	for _, option := range r.exitOptions {
		child.availableSetups = append(child.availableSetups, ctl.Command{Verb: ctl.Choose, Name: option})
	}
	return child.waitForEntry(ctx, pattern)
}
