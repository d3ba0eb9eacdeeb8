package conform

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
)

// A verb is a kind of step that is common to both agents. Both functions receive the step's argument.
type verb struct {
	validate func(argument string) error
	execute  func(r *capture, ctx context.Context, argument string) error
}

var verbs = map[string]verb{
	"launch":  {validate: checkArgs, execute: (*capture).launchAgent},
	"exec":    {validate: checkArgs, execute: (*capture).execAgent},
	"send":    {validate: acceptAnyArgument, execute: (*capture).sendLine},
	"request": {validate: checkRequest, execute: (*capture).sendRequest},
	"call":    {validate: checkRequest, execute: (*capture).callMethod},
	"answer":  {validate: checkJSON, execute: (*capture).answerRequest},
	"wait":    {validate: checkWait, execute: (*capture).waitForEvent},
	"release": {validate: checkNoArgument, execute: (*capture).releaseModel},
	"touch":   {validate: checkFileName, execute: (*capture).touchFile},
	"pause":   {validate: checkPause, execute: (*capture).sleep},
	"close":   {validate: checkNoArgument, execute: (*capture).closeInput},
	"kill":    {validate: checkSignal, execute: (*capture).killAgent},
}

const maxPause = time.Minute

func requireArgument(ok bool, requirement string) error {
	if ok {
		return nil
	}
	return errors.New("requires " + requirement)
}

func acceptAnyArgument(string) error { return nil }

func checkNoArgument(argument string) error {
	if argument != "" {
		return fmt.Errorf("takes no arguments, got %q", argument)
	}
	return nil
}

func checkArgs(argument string) error {
	_, err := shellquote.Split(argument)
	return requireArgument(err == nil, "balanced quotes")
}

func checkJSON(argument string) error {
	value := jsontext.Value(variablePattern.ReplaceAllString(argument, "0"))
	return requireArgument(value.IsValid(recording.WireOptions), "valid JSON")
}

func checkRequest(argument string) error {
	name, fields := cutFirstWord(argument)
	if name == "" || fields == "" {
		return requireArgument(name != "", "a request name")
	}
	return cmp.Or(checkJSON(fields), requireArgument(fields[0] == '{', "a JSON object"))
}

func checkWait(argument string) error {
	return requireArgument(argument != "", "a frame name, or exit")
}

func checkFileName(argument string) error {
	return requireArgument(filepath.IsLocal(argument) && filepath.Base(argument) == argument, "a file name with no directory")
}

func checkPause(argument string) error {
	d, err := time.ParseDuration(strings.ToLower(argument))
	return requireArgument(err == nil && d >= 0 && d <= maxPause, fmt.Sprint("a duration such as 200ms, at most ", maxPause))
}

func checkSignal(argument string) error {
	_, ok := ctl.LookupSignal(argument)
	return requireArgument(ok, "SIGINT, SIGTERM or SIGKILL")
}

func (r *capture) launchAgent(ctx context.Context, argument string) error {
	return r.startAgent(ctx, r.dialect.args, argument)
}

func (r *capture) execAgent(ctx context.Context, argument string) error {
	return r.startAgent(ctx, nil, argument)
}

var assignmentPattern = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*=`)

func (r *capture) startAgent(ctx context.Context, defaultArgs []string, argument string) error {
	args, err := shellquote.Split(argument)
	if err != nil {
		return err
	}
	for ; len(args) > 0 && assignmentPattern.MatchString(args[0]); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		note := recording.Note{Event: recording.Env, Name: name}
		if value != "" {
			note.Value = &value
		}
		r.sandbox.setenv(name, note.Value)
		r.addNote(note)
	}
	args = slices.Concat(defaultArgs, args)
	r.waitIndex = r.addEntry(recording.Note{Event: recording.Spawn, Argv: append([]string{r.agent}, args...)}.Entry())
	r.exitRecorded = false
	r.process, err = r.sandbox.startProcess(ctx, r.path, args, func(line []byte) { r.addEntry(recording.NewLineEntry(recording.Out, line)) })
	return err
}

func (r *capture) sendLine(_ context.Context, line string) error {
	r.lastInputEnd = r.addEntry(recording.NewLineEntry(recording.In, []byte(line)))
	r.process.writeLine(r.sandbox.localizePaths(line))
	return nil
}

func (r *capture) sendRequest(ctx context.Context, argument string) error {
	name, fields := cutFirstWord(argument)
	r.requestCount++
	return r.sendLine(ctx, r.dialect.formatRequest(r.requestCount, name, cmp.Or(fields, "{}")))
}

func (r *capture) callMethod(ctx context.Context, argument string) error {
	if err := r.sendRequest(ctx, argument); err != nil {
		return err
	}
	name, _ := cutFirstWord(argument)
	_, err := r.waitForFrame(ctx, r.dialect.responsePrefix+":"+name, "", r.lastInputEnd)
	return err
}

func (r *capture) answerRequest(ctx context.Context, body string) error {
	id, err := r.expandVariables("$request")
	if err != nil {
		return err
	}
	return r.sendLine(ctx, fmt.Sprintf(r.dialect.answerFormat, id, body))
}

func (r *capture) waitForEvent(ctx context.Context, argument string) (err error) {
	name, text := cutFirstWord(argument)
	if strings.EqualFold(name, "exit") {
		return r.waitForExit(ctx)
	}
	r.waitIndex, err = r.waitForFrame(ctx, name, text, r.waitIndex)
	return err
}

func (r *capture) releaseModel(context.Context, string) error {
	r.addNote(recording.Note{Event: recording.ModelReleased})
	r.model.Release()
	return nil
}

// touchFile adds no entry, because a fake runs no commands: it completes a command when the next frame is expected.
func (r *capture) touchFile(_ context.Context, name string) error {
	return os.WriteFile(filepath.Join(r.sandbox.workspace, name), nil, 0o600)
}

func (*capture) sleep(ctx context.Context, argument string) error {
	d, _ := time.ParseDuration(strings.ToLower(argument)) // checkPause has validated argument.
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (r *capture) closeInput(context.Context, string) error {
	r.addNote(recording.Note{Event: recording.StdinClosed})
	_ = r.process.Stdin.Close() // Stdin is already closed if the agent has exited.
	return nil
}

func (r *capture) killAgent(ctx context.Context, name string) error {
	signal, _ := ctl.LookupSignal(name)
	r.addNote(recording.Note{Event: recording.Kill, Signal: ctl.SignalName(signal)})
	r.process.sendSignal(signal)
	return r.waitForExit(ctx)
}
