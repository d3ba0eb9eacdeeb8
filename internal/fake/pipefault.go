package fake

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
)

// A pipeFault is a fault of the process or its pipes, the same for every agent.
type pipeFault struct {
	agent.Fault
	defaultTrigger ctl.When
	parseValue     func(value string) (int, error) // nil if it takes no value
	applyEffect    func(e *engine, value int)
}

// pipeState is the mutable state of the pipe faults.
type pipeState struct {
	shouldLinger    bool
	lastFrame       []byte
	transforms      []func(*frame) // applied to the next frame
	hasReadTimedOut bool           // the host left a fragment unread for longer than maxSplitPause
}

const (
	exitPipeHeld      = "exit-pipe-held"
	lingerAfterSignal = "linger-after-signal"
)

// stderrDrained names the entry that is recorded once the host has read a stderr-flood.
const stderrDrained = "process:stderr-drained"

func (d Dialect) listPipeFaults() []pipeFault {
	newFault := func(name string, kind agent.FaultKind, help string) agent.Fault {
		return agent.Fault{Name: name, Kind: kind, Help: help}
	}
	exit := func(e *engine, code int) { e.flushAndExit(code) }
	separatorsKind := agent.Healthy
	if d.EscapesLineSeparators {
		separatorsKind = agent.Defect
	}
	return []pipeFault{
		{
			Fault:          newFault("exit-mid-turn", agent.Environment, "Exit after the reply's first text, by SIGKILL or with the signal or status VALUE."),
			defaultTrigger: ctl.When{After: d.FirstOutput}, parseValue: ctl.ParseExitStatus, applyEffect: exit,
		},
		{
			Fault:          newFault("exit-with-approval-pending", agent.Environment, "Exit in the same way, with an approval or question open."),
			defaultTrigger: ctl.When{After: d.Approval}, parseValue: ctl.ParseExitStatus, applyEffect: exit,
		},
		{
			Fault:          newFault("exit-after-last-frame", agent.Environment, "Exit in the same way, as soon as the turn's end is written."),
			defaultTrigger: ctl.When{After: d.TurnEnds}, parseValue: ctl.ParseExitStatus, applyEffect: exit,
		},
		{
			Fault:          newFault(exitPipeHeld, agent.Environment, "Exit mid-turn while a descendant keeps stdout open until the next launch."),
			defaultTrigger: ctl.When{After: d.FirstOutput}, parseValue: ctl.ParseExitStatus, applyEffect: (*engine).exitWithStdoutOpen,
		},
		{
			Fault:          newFault("close-stdin", agent.Environment, "Close stdin as a turn begins, so that the host's next write fails."),
			defaultTrigger: ctl.When{Before: d.TurnBegins}, applyEffect: (*engine).closeStdin,
		},
		{
			Fault:          newFault(lingerAfterSignal, agent.Environment, "When signalled, stay until the next launch, then write one more event and exit."),
			defaultTrigger: ctl.When{Before: "process:signal"}, applyEffect: func(e *engine, _ int) { e.pipes.shouldLinger = true },
		},
		{
			Fault:          newFault("huge-line", agent.Healthy, "Pad the frame that holds the reply to VALUE bytes, 23 MB unless given."),
			defaultTrigger: ctl.When{Before: d.WholeOutput}, parseValue: newSizeParser(23_000_000), applyEffect: transformNextFrame(padFrame),
		},
		{
			Fault:          newFault("unicode-line-separators", separatorsKind, "Put unescaped U+2028 and U+2029 in a string of the frame that holds the reply."),
			defaultTrigger: ctl.When{Before: d.WholeOutput}, applyEffect: transformNextFrame(addSeparators),
		},
		{
			Fault:          newFault("split-writes", agent.Healthy, "Write every frame in pieces, cut at byte VALUE or halfway, and inside UTF-8 characters."),
			defaultTrigger: ctl.When{Before: "out", Times: ctl.Always}, parseValue: newSizeParser(0), applyEffect: transformNextFrame(splitFrame),
		},
		{
			Fault:          newFault("stderr-flood", agent.Environment, "As a turn begins, block on writing a line of VALUE bytes to stderr, 1 MiB unless given."),
			defaultTrigger: ctl.When{Before: d.TurnBegins}, parseValue: newSizeParser(1 << 20), applyEffect: (*engine).floodStderr,
		},
		{
			Fault:          newFault("stdout-noise", agent.Environment, "Print lines of plain text on stdout before the first frame."),
			defaultTrigger: ctl.When{Before: "out"}, applyEffect: func(e *engine, _ int) { e.injectLines([]byte("Checking for updates...\nUp to date.")) },
		},
	}
}

// ListPipeFaults lists the faults of the process and its pipes, which every fake has.
func ListPipeFaults() []agent.Fault {
	var faults []agent.Fault
	for _, fault := range (Dialect{}).listPipeFaults() {
		faults = append(faults, fault.Fault)
	}
	return faults
}

// ListPipeFaultNames lists the names of the [ListPipeFaults].
func ListPipeFaultNames() (names []string) {
	for _, fault := range ListPipeFaults() {
		names = append(names, fault.Name)
	}
	return names
}

// ListFaults lists the node's faults, then those of the process and its pipes.
func (p Program) ListFaults() []agent.Fault {
	faults := slices.DeleteFunc(slices.Clone(p.Faults), func(f agent.Fault) bool {
		_, isPipeFault := p.lookupPipeFault(f.Name)
		return isPipeFault
	})
	for _, fault := range p.Dialect.listPipeFaults() {
		faults = append(faults, fault.Fault)
	}
	return faults
}

func (p Program) lookupPipeFault(name string) (pipeFault, bool) {
	for _, fault := range p.Dialect.listPipeFaults() {
		if fault.Name == name {
			return fault, true
		}
	}
	return pipeFault{}, false
}

func (f pipeFault) injectFault(e *engine, value string) {
	number := 0
	if f.parseValue != nil {
		number, _ = f.parseValue(value) // value is already validated.
	}
	f.applyEffect(e, number)
}

const maxSize = 100_000_000

func newSizeParser(defaultSize int) func(string) (int, error) {
	return func(value string) (int, error) {
		if value == "" {
			return defaultSize, nil
		}
		byteCount, err := strconv.Atoi(value)
		if err != nil || byteCount < 1 || byteCount > maxSize {
			return 0, fmt.Errorf("%q is not a number of bytes from 1 to %d", value, maxSize)
		}
		return byteCount, nil
	}
}

// transformNextFrame returns a fault effect that applies change to the next outgoing frame. change alters
// only the encoding, and the record keeps the original frame.
func transformNextFrame(change func(f *frame, value int)) func(*engine, int) {
	return func(e *engine, value int) {
		e.pipes.transforms = append(e.pipes.transforms, func(f *frame) { change(f, value) })
	}
}

// padFrame adds white space inside the outermost braces.
func padFrame(f *frame, size int) {
	if f.Frame != nil {
		f.line = insertAfterBrace(f.line, bytes.Repeat([]byte(" "), max(size-len(f.line), 0)))
	}
}

// addSeparators adds a separate field, so that the reply's text is unchanged.
func addSeparators(f *frame, _ int) {
	if f.Frame != nil && bytes.ContainsRune(f.line, '"') {
		f.line = insertAfterBrace(f.line, []byte("\"x_separators\":\"a\u2028b\u2029c\","))
	}
}

func insertAfterBrace(object, text []byte) []byte {
	offset := bytes.IndexByte(object, '{') + 1
	return slices.Concat(object[:offset], text, object[offset:])
}

const (
	splitPause    = 2 * time.Millisecond
	maxSplitPause = time.Second
	maxSplitCount = 4
)

func splitFrame(f *frame, offset int) {
	if offset == 0 {
		offset = len(f.line) / 2
	}
	f.splitOffsets = []int{offset}
	for i := 0; i < len(f.line) && len(f.splitOffsets) < maxSplitCount; i++ {
		if !utf8.RuneStart(f.line[i]) {
			f.splitOffsets = append(f.splitOffsets, i)
		}
	}
	slices.Sort(f.splitOffsets)
}

// waitForHostRead prevents a slow host from receiving two fragments in one read.
func (e *engine) waitForHostRead() {
	startTime := time.Now()
	time.Sleep(splitPause)
	for !e.pipes.hasReadTimedOut && e.system.StdoutUnread != nil && e.system.StdoutUnread() {
		time.Sleep(splitPause)
		e.pipes.hasReadTimedOut = time.Since(startTime) > maxSplitPause
	}
}

func (e *engine) floodStderr(size int) {
	e.flush()
	if _, err := e.system.Stderr.Write([]byte(strings.Repeat("E", size-1) + "\n")); err == nil {
		e.recordEntry(stderrDrained, "")
	}
}

func (e *engine) closeStdin(int) {
	e.input.queue = nil
	e.exitOnError(e.system.Stdin.Close())
}

func (e *engine) exitWithStdoutOpen(code int) {
	e.flush()
	e.exitOnError(e.system.LeaveStdoutOpen())
	e.flushAndExit(code)
}

// lingerUntilNextLaunch waits for the next launch, then writes an event that a host could attribute to the new process.
func (e *engine) lingerUntilNextLaunch() {
	e.pipes.shouldLinger = false
	waitForLaunch, err := e.system.Dir.ListenForNextLaunch()
	if err != nil {
		e.exitOnError(err)
		return
	}
	e.flush()
	waitForLaunch(e.killed)
	e.injectLines([]byte(e.program.Dialect.Stray(e.pipes.lastFrame)))
}
