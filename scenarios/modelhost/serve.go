package modelhost

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	claudewire "github.com/agentsim/agentsim/fakeclaude/wire"
	codexwire "github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/lines"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
	"github.com/agentsim/agentsim/sim/live"
)

// Serve reads commands from input and writes reports to output, as JSON lines. It launches the agent whose path is in
// CODEX_PATH or CLAUDE_CODE_EXECUTABLE, and keeps the chat in [StateFile]. At the end of input, or when ctx is done,
// the host quits and Serve returns.
func Serve(ctx context.Context, options Options, input io.Reader, output io.Writer) error {
	options = options.WithDefaults()
	node, err := NewNode(options)
	if err != nil {
		return err
	}
	variable := world.LookupAgent(options.Agent).PathVariable
	agentPath := os.Getenv(variable)
	if agentPath == "" {
		return fmt.Errorf("%s is not set; it must hold the path of the %s executable", variable, options.Agent)
	}
	file, err := os.OpenFile(StateFile, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()

	runContext, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	s := &server{options: options, node: node, log: file, abort: abort}
	if err := s.replayLog(); err != nil {
		return err
	}
	runner := live.New(s, live.Options{
		Programs: map[string]live.Program{options.Agent: newAgentProgram(agentPath)},
		Output: func(effect sim.Effect) {
			if err := writeJSONLine(output, effect.Value); err != nil {
				abort(err)
			}
		},
	})
	requestQuit := func() { runner.Post("", logEntry{Quit: true}) }
	defer context.AfterFunc(ctx, requestQuit)()
	go func() {
		if err := readCommands(input, runner); err != nil {
			abort(err)
		} else {
			requestQuit()
		}
	}()
	_, err = runner.Run(runContext)
	return err
}

var operations = []driver.Op{
	driver.Send, driver.Steer, driver.Stop, driver.Answer, driver.Restart, driver.Withdraw, driver.Retry, driver.Continue, driver.Link,
}

var linkStates = []driver.LinkState{driver.LinkUp, driver.LinkDown, driver.LinkDropsResponses}

func readCommands(input io.Reader, runner *live.Runner) error {
	return lines.Read(input, func(batch [][]byte) error {
		for _, line := range batch {
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			var command driver.Command
			if err := json.Unmarshal(line, &command, json.RejectUnknownMembers(true)); err != nil {
				return fmt.Errorf("invalid command %.100q: %w", line, err)
			}
			if !slices.Contains(operations, command.Op) {
				return fmt.Errorf("invalid command %.100q: op must be one of %v", line, operations)
			}
			if command.Op == driver.Link && !slices.Contains(linkStates, command.State) {
				return fmt.Errorf("invalid command %.100q: state must be one of %v", line, linkStates)
			}
			runner.Post("", logEntry{Command: &command})
		}
		return nil
	})
}

// newAgentProgram passes lines through undecoded, so that the server can log them.
func newAgentProgram(path string) live.Program {
	return func(args any) (*exec.Cmd, live.Codec) {
		cmd := exec.Command(path, "app-server") //nolint:noctx // The runner kills the process.
		if launch, ok := args.(claudewire.Launch); ok {
			cmd.Args, cmd.Env = append([]string{path}, launch.Args()...), append(os.Environ(), launch.Env()...)
		}
		return cmd, live.Codec{
			Encode: func(msg any) ([]byte, error) { return msg.([]byte), nil },
			Decode: func(line []byte) (any, error) { return logEntry{AgentLine: append([]byte{}, line...)}, nil },
		}
	}
}

// A server is a [sim.Node] that logs each input before it passes it to node.
type server struct {
	options   Options
	node      sim.Durable
	log       *os.File
	abort     func(error)
	startTime time.Time  // of the first instance
	codec     live.Codec // for the latest agent process
}

func (s *server) formatOptions() string { return fmt.Sprintf("%+v", s.options) }

func (s *server) replayLog() error {
	entries, err := readLog(s.log)
	if len(entries) > 0 && entries[0].Start != s.formatOptions() {
		return fmt.Errorf("%s holds a chat that was created with other options; remove it or use another directory", StateFile)
	}
	for _, entry := range entries {
		s.applyEntry(entry)
	}
	return err
}

// Handle implements [sim.Node].
func (s *server) Handle(ctx *sim.Context, msg any) {
	var entry logEntry
	switch m := msg.(type) {
	case logEntry:
		entry = m
	case sim.Start:
		entry.Start = s.formatOptions()
	case sim.Timer:
		entry.Timer = m
	case sim.Down:
		entry.AgentExit = &m
	}
	entry.At = time.Now().Round(0) // A replay has no monotonic clock reading either.
	if err := writeJSONLine(s.log, entry); err != nil {
		s.abort(err)
		return
	}
	for _, effect := range s.applyEntry(entry) {
		forwardEffect(ctx, effect)
	}
}

// applyEntry returns the effects of entry, with each message to the agent encoded.
func (s *server) applyEntry(entry logEntry) []sim.Effect {
	var from string
	var msg any
	switch {
	case entry.Start != "":
		s.node, s.startTime, msg = s.node.Crash().(sim.Durable), cmp.Or(s.startTime, entry.At), sim.Start{}
	case entry.Command != nil:
		msg = *entry.Command
	case entry.Quit:
		msg = quitRequest{}
	case entry.Timer != "":
		msg = entry.Timer
	case entry.AgentExit != nil:
		from, msg = s.options.Agent, *entry.AgentExit
	default:
		burst, err := s.codec.Decode(entry.AgentLine)
		if err != nil {
			return nil // An agent may print lines that are not frames.
		}
		from, msg = s.options.Agent, burst
	}
	effects := sim.Apply(s.node, environment{elapsed: entry.At.Sub(s.startTime)}, from, msg)
	for i, effect := range effects {
		switch effect.Kind {
		case sim.EffectSpawn:
			s.codec = newAgentCodec(effect.Value)
		case sim.EffectSend:
			effects[i].Value, _ = s.codec.Encode(effect.Value) // live.NewBurstCodec's Encode cannot fail.
		default:
		}
	}
	return effects
}

func forwardEffect(ctx *sim.Context, effect sim.Effect) {
	switch effect.Kind {
	case sim.EffectSend:
		ctx.Send(effect.Name, effect.Value)
	case sim.EffectAfter:
		ctx.After(sim.Timer(effect.Name), effect.Delay)
	case sim.EffectCancel:
		ctx.Cancel(sim.Timer(effect.Name))
	case sim.EffectSpawn:
		ctx.Spawn(effect.Name, effect.Value)
	case sim.EffectKill:
		ctx.Kill(effect.Name)
	case sim.EffectExit:
		ctx.Exit(effect.Value.(int))
	case sim.EffectNote:
		ctx.Note(effect.Value)
	case sim.EffectFail:
		ctx.Fail(effect.Name, "%s", effect.Value)
	case sim.EffectMark, sim.EffectDecline:
	}
}

// newAgentCodec returns the codec for an agent process that was spawned with args.
func newAgentCodec(args any) live.Codec {
	if _, isClaude := args.(claudewire.Launch); isClaude {
		return live.NewBurstCodec[claudewire.Burst](new(claudewire.Encoder).Encode, claudewire.DecodeOutput)
	}
	codec := &codexwire.Codec{}
	return live.NewBurstCodec[codexwire.Burst](codec.Encode, codec.Decode)
}
