package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type command struct {
	directory      string
	argv           []string
	env            []string // nil inherits the environment of this process
	stdin          string
	expectedStatus int           // expected exit status
	timeout        time.Duration // zero means no timeout
}

var errTimeout = errors.New("command exceeded its timeout")

// A commandResult is the resource usage and stdout of a process that has exited.
type commandResult struct {
	duration   seconds
	peakMemory megabytes // peak resident set size
	output     string
}

// newBuiltCommand returns a command that runs program from b.temporaryDirectory.
func (b *benchmarkRunner) newBuiltCommand(program string, args ...string) command {
	return command{directory: b.temporaryDirectory, argv: append([]string{filepath.Join(b.temporaryDirectory, program)}, args...)}
}

// newGoCommand returns a go command for packages that are named relative to b.rootDirectory. It runs in the dev
// module if they are in that.
func (b *benchmarkRunner) newGoCommand(args ...string) command {
	c := command{directory: b.rootDirectory, argv: []string{"go"}}
	for _, arg := range args {
		if path, isInDev := strings.CutPrefix(arg, "./dev/"); isInDev {
			c.directory, arg = filepath.Join(b.rootDirectory, "dev"), "./"+path
		}
		c.argv = append(c.argv, arg)
	}
	return c
}

func (c command) run(ctx context.Context) (commandResult, error) {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("%w of %v: %q", errTimeout, c.timeout, c.argv))
		defer cancel()
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.directory, c.env, &stdout, &stderr, time.Second
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	prepareCommand(cmd)
	startTime := time.Now()
	err := cmd.Run()
	elapsed := time.Since(startTime)
	if cmd.ProcessState == nil || ctx.Err() != nil {
		return commandResult{}, cmp.Or(context.Cause(ctx), err)
	}
	if cmd.ProcessState.ExitCode() != c.expectedStatus {
		output := stdout.String() + stderr.String()
		const maxOutputBytes = 2000
		return commandResult{}, fmt.Errorf("command %q: expected exit status %d, got %v\n%s", c.argv, c.expectedStatus, cmd.ProcessState, output[max(0, len(output)-maxOutputBytes):])
	}
	return commandResult{duration: seconds(elapsed.Seconds()), peakMemory: getPeakMemory(cmd.ProcessState), output: stdout.String()}, nil
}

// measureMedians returns the median duration and peak memory of each command over b.runCount runs.
// The runs are interleaved, so that a change in system load affects all commands equally.
func (b *benchmarkRunner) measureMedians(ctx context.Context, commands ...command) ([]commandResult, error) {
	durations, peakMemories := make([][]seconds, len(commands)), make([][]megabytes, len(commands))
	results := make([]commandResult, len(commands))
	for range b.runCount {
		for i, c := range commands {
			result, err := c.run(ctx)
			if err != nil {
				return nil, err
			}
			durations[i], peakMemories[i] = append(durations[i], result.duration), append(peakMemories[i], result.peakMemory)
			results[i] = commandResult{duration: computeMedian(durations[i]), peakMemory: computeMedian(peakMemories[i]), output: result.output}
		}
	}
	return results, nil
}

// getEnvironmentWithoutPeers returns os.Environ() without the AGENTSIM_ variables, which enable tests against real agents.
func getEnvironmentWithoutPeers() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "AGENTSIM_") })
}
