package fake

import (
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
)

// A frame is an incoming or outgoing line.
type frame struct {
	ctl.Entry
	line         []byte
	isIncoming   bool
	msg          any   // the decoded message for the node
	isPrepared   bool  // the before= triggers have run
	splitOffsets []int // the offsets at which split-writes pauses
}

func (e *engine) prepareFrame(f *frame) {
	if f.isPrepared {
		return
	}
	f.isPrepared = true
	if f.isIncoming {
		e.decodeFrame(f)
	}
	e.runTriggers(before, f)
}

func (e *engine) decodeFrame(f *frame) {
	if f.Name == "" {
		e.nameFrame(recording.In, f)
		f.msg = e.session.Decode(f.line)
		f.Hidden = f.msg != nil && e.isHidden(f.msg)
		if e.turns.openCount == 0 && !f.Hidden {
			e.turns.current = e.turns.startedCount + 1
		}
	}
	f.Turn = e.turns.current
}

func (e *engine) nameFrame(dir recording.Direction, f *frame) {
	var isObject bool
	f.Name, isObject = e.namer.Name(dir, f.line)
	if isObject {
		f.Frame = f.line
	} else {
		f.Text = ctl.TruncateLine(f.line)
	}
}

func (e *engine) deliverNextFrame() {
	if e.hasExited || len(e.input.queue) == 0 {
		return
	}
	f := e.input.dequeueFrame()
	e.recorder.Add(&f.Entry)
	if f.msg != nil {
		e.applyMessage(Host, f.msg)
	}
	e.runTriggers(after, f)
	if e.recorder.Buffered() >= maxRecordBuffer {
		e.flush()
	}
}

// maxRecordBuffer is the size in bytes at which the record is flushed even if more input is pending.
const maxRecordBuffer = 1 << 20
