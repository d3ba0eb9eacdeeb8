package replay

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"testing/synctest"
	"time"

	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A HostFunc is one instance of a Go host with goroutines. It returns after commands is closed.
type HostFunc func(launch func(args ...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command)

// An instance is one run of a [HostFunc] in a bubble of its own. Its clock stands still between requests, since a
// goroutine that waits for a channel from outside the bubble is not durably blocked.
type instance struct {
	host     HostFunc
	bubble   Bubble
	agent    *world.Agent
	requests chan func()
	finished chan struct{}
	isStuck  bool

	// The rest is used only inside the bubble.
	commands    chan driver.Command
	hasOutput   chan struct{}
	mu          sync.Mutex
	identifiers identifierMap
	process     *process // the latest launch
	outputs     []output
	err         error
}

// MaxUnreadCommands is the capacity of a host's command channel.
const MaxUnreadCommands = 1024

// ShutdownTime is the virtual time that a host has to end its goroutines.
const ShutdownTime = time.Minute

func startInstance(host HostFunc, bubble Bubble, agent *world.Agent) *instance {
	i := &instance{host: host, bubble: bubble, agent: agent, requests: make(chan func()), finished: make(chan struct{})}
	go func() {
		defer close(i.finished)
		bubble.run(func(context.Context) { // The single runs of the check report a leak.
			i.commands, i.hasOutput = make(chan driver.Command, MaxUnreadCommands), make(chan struct{}, 1)
			for request := range i.requests {
				request()
			}
			i.shutDown()
		})
	}()
	return i
}

func (i *instance) shutDown() {
	close(i.commands)
	for range 2 {
		i.mu.Lock()
		i.process.exit(sim.Killed)
		i.mu.Unlock()
		time.Sleep(ShutdownTime)
	}
}

func (i *instance) close() {
	close(i.requests)
	if !i.isStuck {
		_ = i.bubble.waitFor(i.finished) // The single runs of the check report a host that spins.
	}
}

// extend replays path, and then applies the input of e and fills its outputs.
func (i *instance) extend(path []*edge, e *edge) error {
	var err error
	done := make(chan struct{})
	i.requests <- func() {
		defer close(done)
		for _, recorded := range path {
			if err = i.replayEdge(recorded); err != nil {
				return
			}
		}
		err = i.recordEdge(e)
	}
	if stuckErr := i.bubble.waitFor(done); stuckErr != nil {
		i.isStuck = true
		return stuckErr
	}
	return err
}

func (i *instance) replayEdge(recorded *edge) error {
	elapsed, outputs := i.applyInput(recorded)
	i.mu.Lock()
	defer i.mu.Unlock()
	isEqual := elapsed == recorded.elapsed && slices.EqualFunc(recorded.outputs, outputs, func(expected, actual output) bool {
		return expected.kind == actual.kind && i.identifiers.unify(expected.text, actual.text)
	})
	if !isEqual {
		return fmt.Errorf("%w: after the same inputs, the last of them %.60v, its outputs were %.200q and then %.200q",
			ErrNondeterministic, fmt.Sprint(recorded.input), listTexts(recorded.outputs), listTexts(outputs))
	}
	for index, o := range outputs {
		decodeOutput(o, recorded.outputs[index].text) // The codec must see every line.
	}
	return i.err
}

func listTexts(outputs []output) (texts []string) {
	for _, o := range outputs {
		texts = append(texts, o.text)
	}
	return texts
}

func (i *instance) recordEdge(e *edge) error {
	e.elapsed, e.outputs = i.applyInput(e)
	i.mu.Lock()
	defer i.mu.Unlock()
	for index := range e.outputs {
		o := &e.outputs[index]
		o.text = translate(o.text, i.identifiers.toRecorded)
		o.value = decodeOutput(*o, o.text)
	}
	return i.err
}

// A decoder is the value of an output that is derived from its text, once that has the trie's identifiers.
type decoder func(text string) any

func decodeOutput(o output, text string) any {
	if decode, ok := o.value.(decoder); ok {
		return decode(text)
	}
	return o.value
}

// applyInput delivers the input of e, and returns the virtual time that passed and the outputs until the host was idle.
func (i *instance) applyInput(e *edge) (time.Duration, []output) {
	startTime := time.Now()
	select {
	case <-i.hasOutput:
	default:
	}
	switch in := e.input.(type) {
	case sim.Start:
		go i.runHost()
	case Advance:
		select {
		case <-i.hasOutput:
		case <-time.After(in.Limit):
		}
	default:
		i.deliverInput(e)
	}
	synctest.Wait()
	i.mu.Lock()
	defer i.mu.Unlock()
	outputs := i.outputs
	i.outputs = nil
	// The order of a report and a write is not observable, and may depend on the scheduling of goroutines.
	slices.SortStableFunc(outputs, func(a, b output) int { return cmp.Compare(min(a.kind, outputLaunch), min(b.kind, outputLaunch)) })
	return time.Since(startTime), outputs
}

func (i *instance) deliverInput(e *edge) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch in := e.input.(type) {
	case driver.Command:
		in.ID = translate(in.ID, i.identifiers.toLive)
		select {
		case i.commands <- in:
		default: // The host has stopped reading, and fails for the earlier commands.
		}
	case sim.Down:
		i.process.exit(in.Code)
	default:
		if e.encodedInput == "" || i.agent.HasStatefulCodec {
			e.encodedInput = translate(i.process.encodeBurst(in), i.identifiers.toRecorded)
		}
		i.process.writeOutput(translate(e.encodedInput, i.identifiers.toLive))
	}
}

func (i *instance) runHost() {
	defer func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		if cause := recover(); cause != nil {
			i.emit(output{kind: outputPanic, value: fmt.Sprintf("the host panicked: %v\n%s", cause, debug.Stack())})
		} else {
			i.emit(output{kind: outputExit})
		}
	}()
	i.host(i.launch, i.report, i.commands)
}

func (i *instance) report(report driver.Report) {
	text, _ := json.Marshal(report, jsontext.AllowInvalidUTF8(true))
	i.mu.Lock()
	defer i.mu.Unlock()
	i.emit(output{kind: outputReport, text: string(text), value: decoder(func(text string) any {
		var decoded driver.Report
		_ = json.Unmarshal([]byte(text), &decoded)
		return decoded
	})})
}

// emit requires i.mu.
func (i *instance) emit(o output) {
	i.outputs = append(i.outputs, o)
	select {
	case i.hasOutput <- struct{}{}:
	default:
	}
}
