package conform

import (
	"bytes"
	"context"
	"embed"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/agentsim/agentsim/internal/lines"
)

// A Case is a sequence of host steps to run on a real agent. docs/conform.md describes the steps.
type Case struct {
	Name  string
	steps []step
}

type step struct {
	verb, argument string
	line           int
}

// maxCaseBytes is the maximum size of a case file.
const maxCaseBytes = 1 << 20

//go:embed cases
var builtInCases embed.FS

// LoadBuiltInCases returns the built-in cases for agent.
func LoadBuiltInCases(agent string) (cases []Case, err error) {
	files, err := fs.Glob(builtInCases, "cases/"+agent+"/*.case")
	for _, file := range files {
		text, _ := builtInCases.ReadFile(file) // Glob returned file, so it exists.
		c, err := ReadCase(agent, strings.TrimSuffix(path.Base(file), ".case"), bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, err
}

// LoadCases reads the cases in files, where "-" is stdin. If files is empty, it returns the built-in cases.
func LoadCases(ctx context.Context, agent string, files []string, stdin io.Reader) ([]Case, error) {
	if len(files) == 0 {
		return LoadBuiltInCases(agent)
	}
	cases := make([]Case, len(files))
	done := make(chan error, 1)
	go func() { // A read from a terminal cannot be interrupted, so cancellation abandons this goroutine.
		var err error
		for i := 0; i < len(files) && err == nil; i++ {
			cases[i], err = loadCase(agent, files[i], stdin)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return cases, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func loadCase(agent, path string, stdin io.Reader) (Case, error) {
	if path == "-" {
		return ReadCase(agent, "stdin", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return Case{}, err
	}
	defer file.Close()
	return ReadCase(agent, path, file)
}

// ReadCase parses a case for agent from r. Errors are prefixed with name.
func ReadCase(agent, name string, r io.Reader) (Case, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxCaseBytes+1))
	if err != nil {
		return Case{}, err
	}
	if len(text) > maxCaseBytes {
		return Case{}, fmt.Errorf("%s: larger than %d MiB", name, maxCaseBytes>>20)
	}
	numberedLines, err := lines.SplitText(name, string(text))
	if err != nil {
		return Case{}, err
	}
	c := Case{Name: name}
	for number, line := range numberedLines {
		if err := c.addStep(dialects[agent], line, number); err != nil {
			return Case{}, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if len(c.steps) == 0 {
		return Case{}, fmt.Errorf("%s: no steps", name)
	}
	return c, nil
}

func cutFirstWord(text string) (word, rest string) {
	index := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:index], strings.TrimSpace(text[index:])
}

func (c *Case) addStep(d dialect, line string, lineNumber int) error {
	word, argument := cutFirstWord(line)
	name := strings.ToLower(word)
	if macro, ok := d.macros[name]; ok {
		return c.addMacro(d, macro, argument, lineNumber)
	}
	verb, ok := verbs[name]
	if !ok {
		validNames := slices.Concat(slices.Sorted(maps.Keys(d.macros)), slices.Sorted(maps.Keys(verbs)))
		return fmt.Errorf("unknown step %q; the steps are %s", word, strings.Join(validNames, ", "))
	}
	if len(c.steps) == 0 && name != "launch" && name != "exec" {
		return fmt.Errorf("no agent is running at step %q; the first step must be open, connect, launch or exec", word)
	}
	if err := verb.validate(argument); err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	c.steps = append(c.steps, step{verb: name, argument: argument, line: lineNumber})
	return nil
}

func (c *Case) addMacro(d dialect, macro []string, argument string, lineNumber int) error {
	text := strings.Join(macro, "")
	if argument != "" && !strings.Contains(text, "$ARGS") && !strings.Contains(text, "$TEXT") {
		return fmt.Errorf("the step takes no arguments, got %q", argument)
	}
	quoted, _ := jsontext.AppendQuote(nil, argument) // Invalid UTF-8 is replaced with U+FFFD.
	replacer := strings.NewReplacer("$ARGS", argument, "$TEXT", string(quoted))
	for _, line := range macro {
		if err := c.addStep(d, replacer.Replace(line), lineNumber); err != nil {
			return err
		}
	}
	return nil
}
