package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/internal/fake/ctl"
)

func TestCtlControlsRunningFake(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("AGENTSIM_DIR", filepath.Join(directory, ctl.AdjacentDirName))
	tryCtl := func(args string) (string, error) {
		var out strings.Builder
		root := newRootCommand()
		root.SetArgs(strings.Fields("ctl " + args))
		root.SetOut(&out)
		root.SetErr(io.Discard)
		err := root.ExecuteContext(t.Context())
		return out.String(), err
	}
	runCtl := func(args string) string {
		t.Helper()
		out, err := tryCtl(args)
		require.NoError(t, err)
		return out
	}
	_, err := tryCtl("release")
	require.ErrorContains(t, err, "no fake that could release is running")
	_, err = tryCtl("wait result --timeout 1ms")
	require.Equal(t, exitStatus(1), err)
	require.Regexp(t, `huge-line +claude +healthy`, runCtl("faults"))
	runCtl("hold before=result --keep --agent claude")

	path, err := fakeclaude.Program.Install(directory)
	require.NoError(t, err)
	claude := exec.CommandContext(t.Context(), path, strings.Fields("--output-format stream-json --verbose --input-format stream-json")...)
	stdin, err := claude.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, claude.Start())
	_, err = fmt.Fprintln(stdin, `{"type":"user","message":{"role":"user","content":"hold: working"}}`)
	require.NoError(t, err)

	require.Contains(t, runCtl("wait event:recorded text=working"), `"agent":"claude"`)
	runCtl("wait event:output")
	runCtl("release")
	runCtl("wait held")
	require.Contains(t, runCtl("list"), `waiting: "out:result:success"`)
	require.Equal(t, `"out:result:success"`+"\n", runCtl("step"))
	runCtl("kill 3")
	require.EqualError(t, claude.Wait(), "exit status 3")

	var record []struct{ Name, Text string }
	require.NoError(t, json.Unmarshal([]byte(runCtl("record")), &record))
	require.Equal(t, "process:exit 3", record[len(record)-1].Name+" "+record[len(record)-1].Text)
	require.Equal(t, "[]\n", runCtl("record --agent codex"))
}

func TestCtrlCEndsCtl(t *testing.T) {
	t.Setenv("AGENTSIM_DIR", t.TempDir())
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for args, expected := range map[string]error{"ctl wait held": exitStatus(3), "ctl list": exitStatus(3), "ctl follow": nil} {
		root := newRootCommand()
		root.SetArgs(strings.Fields(args))
		require.Equal(t, expected, root.ExecuteContext(ctx), args)
	}
}
