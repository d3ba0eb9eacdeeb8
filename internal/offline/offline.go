// Package offline isolates tests that run a peer: a real agent, a third-party client or a browser. A test
// can obtain a peer's path only with an empty environment, a temporary HOME and a loopback-only network.
package offline

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// homeVariable is set to the temporary home directory in the isolated test process.
const homeVariable = "AGENTSIM_OFFLINE"

// Enter must be called from TestMain. If a peer variable is set, Enter re-executes the test binary in
// isolation and exits with its status. Each prepare function runs first, and may write files to home.
func Enter(prepare ...func(home string) error) {
	var err error
	switch {
	case os.Getenv(homeVariable) != "":
		err = verifyIsolation()
		if err == nil {
			err = enableLoopback()
		}
	case slices.ContainsFunc(os.Environ(), isPeerVariable):
		err = runIsolated(prepare)
		if err == nil {
			os.Exit(0)
		}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "isolate test process:", err)
		os.Exit(1)
	}
}

// RequirePeer returns the path in the environment variable name. It skips the test if the variable is
// unset, and fails the test if the process is not isolated.
func RequirePeer(tb testing.TB, name string) string {
	tb.Helper()
	if os.Getenv(name) == "" {
		tb.Skipf("environment variable %s is not set; .ci/run sets it", name)
	}
	if err := verifyIsolation(); err != nil {
		tb.Fatalf("%s requires an isolated test process: %v", name, err)
	}
	return os.Getenv(name)
}

// Home returns the temporary home directory, which is removed after the tests, or "" if no peer variable is set.
func Home() string { return os.Getenv(homeVariable) }

func isPeerVariable(pair string) bool {
	return strings.HasPrefix(pair, "AGENTSIM_REAL_") || strings.HasPrefix(pair, "AGENTSIM_NODE") || strings.HasPrefix(pair, "AGENTSIM_CHROMIUM=")
}

func runIsolated(prepare []func(string) error) error {
	home, err := os.MkdirTemp("", "offline")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	for _, step := range prepare {
		if err := step(home); err != nil {
			return err
		}
	}
	tests := exec.CommandContext(context.Background(), os.Args[0], os.Args[1:]...)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return !isPeerVariable(pair) })
	tests.Env = append(tests.Env, "PATH="+os.Getenv("PATH"), "HOME="+home, homeVariable+"="+home)
	if err := isolateNetwork(tests); err != nil {
		return err
	}
	return tests.Run()
}

// initialEnvironment is the environment at process start, before any call to Setenv.
var initialEnvironment = os.Environ()

// verifyIsolation inspects the environment and network interfaces, because homeVariable alone does not prove isolation.
func verifyIsolation() error {
	if home := os.Getenv(homeVariable); home == "" || !slices.Contains(initialEnvironment, "HOME="+home) {
		return errors.New("HOME is not the temporary directory created by offline.Enter")
	}
	for _, pair := range initialEnvironment {
		name, _, _ := strings.Cut(pair, "=")
		if !isPeerVariable(pair) && !slices.Contains([]string{"PATH", "HOME", homeVariable}, name) {
			return fmt.Errorf("unexpected environment variable %s", name)
		}
	}
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); !ok || !network.IP.IsLoopback() {
			return fmt.Errorf("network interface has non-loopback address %s", address)
		}
	}
	return err
}
