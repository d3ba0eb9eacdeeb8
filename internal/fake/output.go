package fake

import (
	"bytes"

	"github.com/agentsim/agentsim/internal/recording"
)

// output holds the data that the node has sent but that is not yet written to stdout.
type output struct {
	outbox    outbox
	buffer    []byte
	lineCount int  // the number of lines written
	isHeld    bool // the engine neither writes frames nor executes actions
}

// An outbox queues the node's messages. Frames are encoded lazily into a reused buffer, so a long stream
// allocates nothing and the host can read it incrementally.
type outbox struct {
	messages  []message
	frames    []frame // encoded
	nextIndex int     // the index of the first unwritten frame
	storage   []byte  // the storage of the frames' lines
}

// A message is a node's message with frames that are not yet encoded.
type message struct {
	remainingLines Lines
	turn           int
	hidden         bool
}

func (e *engine) enqueueMessage(msg any) {
	e.output.outbox.messages = append(e.output.outbox.messages, message{remainingLines: e.session.Encode(msg), turn: e.turns.current, hidden: e.isStepHidden})
}

// peekOutputFrame returns the first unwritten frame, or nil.
func (e *engine) peekOutputFrame() *frame {
	o := &e.output.outbox
	for o.nextIndex == len(o.frames) {
		o.frames, o.nextIndex, o.storage = o.frames[:0], 0, o.storage[:0]
		if !e.encodeNextFrame() {
			return nil
		}
	}
	return &o.frames[o.nextIndex]
}

// listOutputFrames returns every unwritten frame.
func (e *engine) listOutputFrames() []frame {
	for more := true; more; {
		more = e.encodeNextFrame()
	}
	return e.output.outbox.frames[e.output.outbox.nextIndex:]
}

// encodeNextFrame reports false if the outbox has no message left.
func (e *engine) encodeNextFrame() bool {
	o := &e.output.outbox
	if len(o.messages) == 0 {
		return false
	}
	m, start := o.messages[0], len(o.storage)
	text, more := m.remainingLines(o.storage)
	o.storage = text
	if !more {
		o.messages[0], o.messages = message{}, o.messages[1:]
	}
	for line := range bytes.Lines(o.storage[start:]) {
		o.frames = append(o.frames, frame{})
		f := &o.frames[len(o.frames)-1]
		f.line, f.Turn, f.Hidden = line[:len(line)-1], m.turn, m.hidden
		if d := &e.program.Dialect; bytes.HasPrefix(f.line, []byte(d.DeltaPrefix)) {
			f.Name, f.Frame = d.Delta, f.line
		} else {
			e.nameFrame(recording.Out, f)
		}
	}
	return true
}

// writeNextFrame writes the frame that peekOutputFrame returned.
func (e *engine) writeNextFrame() {
	if e.hasExited {
		return
	}
	f := &e.output.outbox.frames[e.output.outbox.nextIndex]
	e.output.outbox.nextIndex++
	e.writeFrame(f)
	e.runTriggers(after, f)
}

// batchSize is the size in bytes at which buffered output is flushed.
const batchSize = 60 << 10

func (e *engine) writeFrame(f *frame) {
	e.recorder.Add(&f.Entry)
	e.output.lineCount++
	e.pipes.lastFrame = append(e.pipes.lastFrame[:0], f.Frame...)
	for _, transform := range e.pipes.transforms {
		transform(f)
	}
	e.pipes.transforms = nil
	start := 0
	for _, offset := range f.splitOffsets {
		if start < offset && offset <= len(f.line) {
			e.output.buffer = append(e.output.buffer, f.line[start:offset]...)
			e.flush()
			e.waitForHostRead()
			start = offset
		}
	}
	e.output.buffer = append(append(e.output.buffer, f.line[start:]...), '\n')
	if len(e.output.buffer) >= batchSize {
		e.flush()
	}
}

// flush writes the state and the record before stdout, so that a host never sees output that a kill could undo.
func (e *engine) flush() {
	if e.hasExited {
		return
	}
	var err error
	if e.session.Save != nil && e.isDirty {
		e.isDirty = false
		err = e.session.Save()
	}
	grew := false
	if err == nil {
		grew, err = e.recorder.Flush()
	}
	if err == nil && len(e.output.buffer) > 0 {
		_, err = e.system.Stdout.Write(e.output.buffer)
		e.output.buffer = e.output.buffer[:0]
	}
	if grew {
		e.server.NotifyRecordGrew()
	}
	e.exitOnError(err)
}
