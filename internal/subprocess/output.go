package subprocess

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// An outputPipe is the read end of a process's stdout. Its reader processes each read before the next.
type outputPipe struct {
	file *os.File
	// isProcessing is set before bytes leave the pipe, and cleared at the next call of Read.
	isProcessing atomic.Bool
}

func (o *outputPipe) Read(buffer []byte) (int, error) {
	o.isProcessing.Store(false)
	o.waitUntilReadable()
	o.isProcessing.Store(true)
	n, err := o.file.Read(buffer)
	if errors.Is(err, os.ErrClosed) {
		err = io.EOF
	}
	return n, err
}

func (o *outputPipe) close() { _ = o.file.Close() } // The file may be closed already.

const (
	// drainTimeout is how long a descendant of an exited process may keep the pipe open.
	drainTimeout = time.Second
	// maxDrainAttempts bounds how often drainTimeout is extended for a slow reader.
	maxDrainAttempts = 30
)

func (o *outputPipe) closeAfterDrain(remainingAttempts int) {
	time.AfterFunc(drainTimeout, func() {
		if remainingAttempts > 1 && o.hasUnprocessedData() {
			o.closeAfterDrain(remainingAttempts - 1)
		} else {
			o.close()
		}
	})
}
