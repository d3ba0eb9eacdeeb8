// Package transcript writes sessions in Claude Code's location and format, for hosts that read chat
// history from those files. The fake resumes from its store, not from transcripts.
package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/recording"
)

// A Writer writes the transcripts of one process.
type Writer struct {
	Directory       string // empty if transcripts are disabled
	Encoder         *wire.Encoder
	ParentSessionID string // the id of the parent session, for a fork

	rows                 []Row
	session, lastRowUUID string // the session of the current file, and the uuid of its last row
	isForeignFile        bool   // whether the current file was created by another program
}

// signature is the prefix of every row. The Writer appends only to files that contain such a row.
const signature = `{"agentsim":true`

// Path returns the transcript path of session, or "" if transcripts are disabled.
func (t *Writer) Path(session string) string {
	if t.Directory == "" {
		return ""
	}
	return filepath.Join(t.Directory, session+".jsonl")
}

// Add buffers row until the next Flush.
func (t *Writer) Add(row Row) {
	if t.Directory != "" {
		t.rows = append(t.rows, row)
	}
}

// Flush writes the buffered rows of the sessions for which isSaved is true. Like Claude Code, it
// ignores write errors.
func (t *Writer) Flush(isSaved func(session string) bool) {
	for len(t.rows) > 0 {
		session, count := t.rows[0].Session, 1
		if !isSaved(session) && t.rows[len(t.rows)-1].Session == session {
			return
		}
		for count < len(t.rows) && t.rows[count].Session == session {
			count++
		}
		if isSaved(session) {
			_ = t.appendRows(session, t.rows[:count])
		}
		clear(t.rows[:count])
		t.rows = t.rows[count:]
	}
}

func (t *Writer) appendRows(session string, rows []Row) error {
	var prefix []byte
	if t.session != session {
		prefix = t.selectSession(session)
	}
	if t.isForeignFile {
		return nil
	}
	if err := os.MkdirAll(t.Directory, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(t.Path(session), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	text := bufio.NewWriter(file) // Flush returns the first write error.
	_, _ = text.Write(prefix)
	for _, r := range rows {
		err = errors.Join(err, t.writeRow(text, r))
	}
	return errors.Join(err, text.Flush(), file.Close())
}

// selectSession makes session current and finds its last row. It returns the bytes that must precede
// new rows: the parent's rows for a fork, or a newline after a truncated line.
func (t *Writer) selectSession(session string) (prefix []byte) {
	text, exists := readRegularFile(t.Path(session))
	t.session, t.lastRowUUID = session, ""
	t.isForeignFile = exists && !bytes.HasPrefix(text, []byte(signature)) && !bytes.Contains(text, []byte("\n"+signature))
	if !exists && t.ParentSessionID != "" {
		text, _ = readRegularFile(t.Path(t.ParentSessionID))
		prefix = bytes.ReplaceAll(text, []byte(t.ParentSessionID), []byte(session))
	}
	t.ParentSessionID = ""
	for line := range bytes.Lines(text) {
		if jsontext.Value(line).IsValid(recording.WireOptions) {
			t.lastRowUUID = cmp.Or(gjson.GetBytes(line, "uuid").Str, t.lastRowUUID)
		}
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		prefix = append(prefix, '\n')
	}
	return prefix
}

// readRegularFile reports whether path exists, and returns its content if it is a readable regular file.
func readRegularFile(path string) (content []byte, exists bool) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode().IsRegular() {
		content, _ = os.ReadFile(path)
	}
	return content, err == nil
}
