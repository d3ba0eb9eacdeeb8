package replay

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/sim"
)

// A process is the host's side of one launch of the agent. The agent itself is a node of the simulation, and the
// process only encodes its messages. Every field is guarded by the instance's mutex.
type process struct {
	instance *instance
	session  *fake.Session // nil for a launch, such as --version, that has no node
	changed  *sync.Cond

	stdout, partialLine bytes.Buffer
	isInputClosed       bool
	isKilled, hasExited bool
	status              int
}

func (i *instance) launch(args ...string) faketest.Process {
	i.mu.Lock()
	defer i.mu.Unlock()
	p := &process{instance: i, changed: sync.NewCond(&i.mu)}
	recordedArgs := slices.Clone(args)
	for index, arg := range args {
		recordedArgs[index] = translate(arg, i.identifiers.toRecorded)
	}
	var err error
	p.session, err = i.agent.Program.OpenCodec(recordedArgs, &p.stdout)
	switch {
	case err != nil:
		i.err = fmt.Errorf("%w: it launches the agent with %q: %w", ErrUnsupported, args, err)
	case p.session == nil:
	case i.process != nil && !i.process.hasExited && !i.process.isKilled:
		i.err = fmt.Errorf("%w: it runs two agents at once", ErrUnsupported)
	default:
		i.process.exit(sim.Killed)
		i.process = p
		text := translate(fmt.Sprint(recordedArgs, p.session.Args), i.identifiers.toLive)
		i.emit(output{kind: outputLaunch, text: text, value: p.session.Args})
		return p
	}
	p.exit(0)
	return p
}

// exit requires the instance's mutex. p may be nil.
func (p *process) exit(status int) {
	if p != nil && !p.hasExited {
		if status == sim.Killed {
			status = -9 // SIGKILL, as faketest reports it
		}
		p.hasExited, p.status = true, status
		p.changed.Broadcast()
	}
}

func (p *process) encodeBurst(burst any) string {
	var text []byte
	for appendLine, hasMore := p.session.Encode(burst), true; hasMore; {
		text, hasMore = appendLine(text)
	}
	return string(text)
}

// writeOutput requires the instance's mutex.
func (p *process) writeOutput(text string) {
	p.stdout.WriteString(text)
	p.changed.Broadcast()
}

func (p *process) lock() (unlock func()) {
	p.instance.mu.Lock()
	return p.instance.mu.Unlock
}

func (p *process) Read(buffer []byte) (int, error) {
	defer p.lock()()
	for p.stdout.Len() == 0 && !p.hasExited {
		p.changed.Wait()
	}
	return p.stdout.Read(buffer)
}

func (p *process) Write(data []byte) (int, error) {
	defer p.lock()()
	if p.hasExited || p.isKilled || p.isInputClosed {
		return 0, io.ErrClosedPipe
	}
	p.partialLine.Write(data)
	for bytes.IndexByte(p.partialLine.Bytes(), '\n') >= 0 {
		line, _ := p.partialLine.ReadString('\n')
		p.instance.emit(output{kind: outputMessage, text: strings.TrimRight(line, "\r\n"), value: decoder(func(text string) any {
			return p.session.Decode([]byte(text))
		})})
	}
	return len(data), nil
}

func (p *process) Close() error {
	defer p.lock()()
	if !p.isInputClosed && !p.hasExited && !p.isKilled {
		p.instance.emit(output{kind: outputMessage, value: sim.Down{}})
	}
	p.isInputClosed = true
	return nil
}

// Stderr is empty, and ends with the process.
func (p *process) Stderr() io.Reader { return stderrReader{p} }

type stderrReader struct{ *process }

func (r stderrReader) Read([]byte) (int, error) {
	r.Wait()
	return 0, io.EOF
}

func (p *process) Kill() {
	defer p.lock()()
	if !p.hasExited && !p.isKilled {
		p.isKilled = true
		p.instance.emit(output{kind: outputKill})
	}
}

// Signal kills the agent. The single runs of the check cover its graceful handling of a signal.
func (p *process) Signal(os.Signal) { p.Kill() }

func (p *process) Wait() int {
	defer p.lock()()
	for !p.hasExited {
		p.changed.Wait()
	}
	return p.status
}
