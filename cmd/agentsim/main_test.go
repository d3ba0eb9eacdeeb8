package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.uber.org/goleak"
)

type leakCheckingRunner struct{ *testing.M }

func (m leakCheckingRunner) Run() int {
	status := m.M.Run()
	if err := goleak.Find(); err != nil && status == 0 {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return status
}

func TestMain(m *testing.M) {
	testscript.Main(leakCheckingRunner{m}, map[string]func(){"agentsim": main})
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// status N ARG... runs agentsim and requires exit status N. A trailing "*" in the last ARG expands to its only match.
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			pattern := args[len(args)-1]
			paths, _ := filepath.Glob(ts.MkAbs(pattern))
			if len(paths) == 1 && filepath.Base(pattern) == "*" {
				args[len(args)-1] = paths[0]
			}
			status := 0
			if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("agentsim", args[1:]...)); ok {
				status = exit.ExitCode()
			}
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("exit status %d, expected %s", status, args[0])
			}
		},
	}})
}
