// Package conform compares a fake with the real agent. It runs a case on the real agent and records
// the wire traffic, then replays that recording, or a stored one, against the fake.
package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/agentsim/agentsim/internal/recording"
)

// A Suite compares cases or recordings concurrently, and prints each result when it is available.
type Suite struct {
	Replayer
	Output        io.Writer
	Match         *regexp.Regexp // selects cases or recordings by name; nil selects all
	ShowFrames    bool           // print the frames of both the real agent and the fake
	SaveDirectory string         // the directory in which to save the real agent's recordings

	mu              sync.Mutex
	Same, Different int
}

// maxCaseRuns limits the runs of a case that differs. Retries are needed because the real agent's threads race under load.
const maxCaseRuns = 3

// RunCases compares the fake with the real agent at path. It selects the fake's profile for the real
// agent's version, if such a profile exists.
func (s *Suite) RunCases(ctx context.Context, path string, cases []Case) error {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !s.isSelected(c.Name) })
	if err := s.checkNames(cases); err != nil {
		return err
	}
	path, err := exec.LookPath(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		err = s.chooseVersion(ctx, path)
	}
	if err != nil {
		return err
	}
	return runConcurrently(ctx, cases, func(ctx context.Context, c Case) error { return s.runCase(ctx, path, c) })
}

func (s *Suite) isSelected(name string) bool { return s.Match == nil || s.Match.MatchString(name) }

func (s *Suite) checkNames(cases []Case) error {
	if len(cases) == 0 {
		return errors.New("no case matches")
	}
	caseByFileName := map[string]string{}
	for _, c := range cases {
		if other, exists := caseByFileName[getRecordingName(c.Name)]; exists && s.SaveDirectory != "" {
			return fmt.Errorf("%s and %s would both be saved as %s", other, c.Name, getRecordingName(c.Name))
		}
		caseByFileName[getRecordingName(c.Name)] = c.Name
	}
	return nil
}

func (s *Suite) runCase(ctx context.Context, path string, c Case) error {
	var previousDifferences []Difference // the first difference of each previous run
	for {
		entries, captureErr := CaptureCase(ctx, s.Program.Name, path, c)
		var result Result
		var err error
		if captureErr != nil { // A real agent that does not send a frame that the case waits for also counts as a difference.
			result.Differences = []Difference{{Line: len(entries), Text: captureErr.Error()}}
		} else {
			result, err = s.Replay(ctx, entries)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return fmt.Errorf("%s: %w", c.Name, err)
		case result.Differences == nil || len(previousDifferences)+1 == maxCaseRuns || captureErr != nil:
			s.printResult(c.Name, entries, result, previousDifferences)
			return s.saveRecording(c.Name, entries)
		}
		previousDifferences = append(previousDifferences, result.Differences[0])
	}
}

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+`)

func (s *Suite) chooseVersion(ctx context.Context, path string) error {
	steps := []step{{verb: "exec", argument: "--version", line: 1}, {verb: "wait", argument: "exit", line: 1}}
	entries, err := CaptureCase(ctx, s.Program.Name, path, Case{Name: path, steps: steps})
	if err != nil {
		return err
	}
	version := ""
	for _, entry := range entries {
		if note := entry.Note(); note.Event == recording.StdoutText && version == "" {
			version = versionPattern.FindString(note.Text)
		}
	}
	if version == "" {
		return fmt.Errorf("%s --version printed no version number; expected a %s executable", path, s.Program.Name)
	}
	s.Version = s.Program.Versions[0]
	if slices.Contains(s.Program.Versions, version) {
		s.Version = version
	}
	s.printf("%s: real %s, fake %s", s.Program.Name, version, s.Version)
	return nil
}

// ReplayRecordings compares the fake with the recording at path, or with each recording in that directory.
func (s *Suite) ReplayRecordings(ctx context.Context, path string) error {
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			if name := entry.Name(); filepath.Ext(name) == ".jsonl" && s.isSelected(name) {
				files = append(files, filepath.Join(path, name))
			}
		}
	}
	if len(files) == 0 {
		return fmt.Errorf("no recording in %s matches", path)
	}
	return runConcurrently(ctx, files, func(ctx context.Context, file string) error {
		entries, err := recording.ReadFile(file)
		if err != nil {
			return err
		}
		result, err := s.Replay(ctx, entries)
		err = cmp.Or(ctx.Err(), err)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		s.printResult(file, entries, result, nil)
		return nil
	})
}

func runConcurrently[T any](ctx context.Context, items []T, run func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(2*runtime.GOMAXPROCS(0), 8)) // A case is mostly idle, so the limit exceeds the CPU count.
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return run(ctx, item)
		})
	}
	return group.Wait()
}
