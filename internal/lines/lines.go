// Package lines reads newline-delimited frames and text files.
package lines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// MaxLength is the maximum length of a line, in bytes.
const MaxLength = 128 << 20

// ErrTooLong reports a line longer than [MaxLength].
var ErrTooLong = fmt.Errorf("line is longer than %d MiB", MaxLength>>20)

// Read calls yield with the lines that each r.Read completes, so lines that were written together
// form one batch. Lines exclude their line ending, which is optional on the last, and yield may retain them.
// Read returns nil at EOF, or the first error of r or yield.
func Read(r io.Reader, yield func(batch [][]byte) error) error {
	const minReadSize, defaultReadSize = 4 << 10, 32 << 10
	var pending []byte
	for {
		if cap(pending)-len(pending) < minReadSize {
			pending = slices.Grow(pending, max(defaultReadSize, len(pending)))
		}
		scannedLength := len(pending)
		n, err := r.Read(pending[scannedLength:cap(pending)])
		pending = pending[:scannedLength+n]
		var batch [][]byte
		for {
			index := bytes.IndexByte(pending[scannedLength:], '\n')
			if index < 0 {
				break
			}
			batch = append(batch, trimCarriageReturn(pending[:scannedLength+index]))
			pending, scannedLength = pending[scannedLength+index+1:], 0
		}
		if len(pending) > MaxLength || len(batch) > 0 && len(batch[0]) > MaxLength {
			return ErrTooLong
		}
		isEOF := errors.Is(err, io.EOF)
		if isEOF && len(pending) > 0 {
			batch = append(batch, trimCarriageReturn(pending))
		}
		if len(batch) > 0 {
			if err := yield(batch); err != nil {
				return err
			}
		}
		if isEOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func trimCarriageReturn(line []byte) []byte { return slices.Clip(bytes.TrimSuffix(line, []byte("\r"))) }
