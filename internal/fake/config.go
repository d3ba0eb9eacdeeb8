package fake

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/lines"
)

const maxConfigSize = 1 << 20

// ReadConfigFile returns the content of the configuration file at path, or "" if the file does not exist.
func ReadConfigFile(path string) (string, error) {
	content, err := lines.ReadFile(path, maxConfigSize)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

func (p Program) readConfig(dir ctl.Dir, warnings io.Writer) ([]ctl.Command, error) {
	path := dir.ConfigPath(p.Name)
	content, err := ReadConfigFile(path)
	if err != nil {
		return nil, err
	}
	return p.parseConfig(path, content, warnings)
}

// parseConfig parses one command per line, with shell quoting. A line whose point may belong to another
// agent is skipped with a warning, because the files of several agents can hold the same commands.
func (p Program) parseConfig(path, content string, warnings io.Writer) ([]ctl.Command, error) {
	numberedLines, err := lines.SplitText(path, content)
	if err != nil {
		return nil, err
	}
	var commands []ctl.Command
	for number, line := range numberedLines {
		command, err := p.parseLine(line)
		pointErr, isPointErr := errors.AsType[*unknownPointError](err)
		switch {
		case isPointErr && !pointErr.isTypo:
			fmt.Fprintf(warnings, "fake%s: %s:%d: line skipped: %v\n", p.Name, path, number, err)
		case err != nil:
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		default:
			commands = append(commands, command)
		}
	}
	return commands, nil
}

func (p Program) parseLine(line string) (ctl.Command, error) {
	for _, match := range quotePattern.FindAllStringSubmatch(line, -1) {
		if match[2] != "" {
			return ctl.Command{}, fmt.Errorf(`typographic quote %s does not quote text: use " or ', or escape it with \`, match[2])
		}
	}
	args, err := shellquote.Split(line)
	if err != nil {
		return ctl.Command{}, fmt.Errorf("invalid quoting in %.60q: %w", line, err)
	}
	command, err := ctl.ParseCommand(args)
	if err != nil {
		return ctl.Command{}, err
	}
	return command, p.ValidateCommand(command)
}

// quotePattern matches quoted or escaped text, or else a separator (group 1) and a typographic quote (group 2).
var quotePattern = regexp.MustCompile(`'[^']*'|"(?:\\.|[^"\\])*"|\\.|([\s=])([“”„‘’‚«»])`)

// formatLine is the inverse of parseLine.
func formatLine(command ctl.Command) string {
	return quotePattern.ReplaceAllStringFunc(command.String(), func(match string) string {
		if strings.ContainsAny(match[:1], `'"\`) {
			return match
		}
		return match[:1] + `\` + match[1:]
	})
}

// Configure appends command to the configuration file of p, in the encoding and newline style of that file.
// It changes nothing if the result would be invalid.
func (p Program) Configure(dir ctl.Dir, command ctl.Command) error {
	if err := p.ValidateCommand(command); err != nil {
		return err
	}
	path, line := dir.ConfigPath(p.Name), formatLine(command)
	if strings.ContainsAny(line, "\r\n") {
		return fmt.Errorf("%s: a configuration line cannot contain a newline", command.Verb)
	}
	content, err := ReadConfigFile(path)
	if err != nil {
		return err
	}
	suffix := encodeLine(content, line)
	if len(content)+len(suffix) > maxConfigSize {
		return fmt.Errorf("%s would exceed %d MiB", path, maxConfigSize>>20)
	}
	if _, err := p.parseConfig(path, content+suffix, io.Discard); err != nil {
		return err
	}
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return err
	}
	return appendToFile(path, suffix)
}

// encodeLine returns the bytes that add line, with a final newline, to a file that holds content.
func encodeLine(content, line string) string {
	fileEncoding := encoding.Nop
	switch {
	case strings.HasPrefix(content, "\xff\xfe"):
		fileEncoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(content, "\xfe\xff"):
		fileEncoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	encodeText := func(text string) string {
		encoded, _ := fileEncoding.NewEncoder().String(text) // These encodings can represent all text.
		return encoded
	}
	newline := encodeText("\r\n")
	if !strings.Contains(content, newline) {
		newline = encodeText("\n")
	}
	if content == "" || strings.HasSuffix(content, encodeText("\n")) {
		return encodeText(line) + newline
	}
	return newline + encodeText(line) + newline
}

// appendToFile uses one O_APPEND write, so concurrent callers need no lock, and links and permissions are preserved.
func appendToFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	byteCount, err := file.WriteString(text)
	if err != nil && byteCount > 0 {
		// Remove the partial line that a full disk leaves.
		if end, seekErr := file.Seek(0, io.SeekCurrent); seekErr == nil {
			err = errors.Join(err, os.Truncate(path, end-int64(byteCount)))
		}
	}
	return errors.Join(err, file.Close())
}
