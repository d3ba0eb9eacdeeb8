package check_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/benbjohnson/clock"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/examples/goroutines"
	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// TestMain also runs the test binary as the fake agent, or as the host that the variable ROLE selects.
func TestMain(m *testing.M) {
	fakeclaude.Program.MainIfInstalled()
	switch os.Getenv("ROLE") {
	case "driver":
		serveDriver()
	case "acp":
		serveACP()
	case "noisy":
		fmt.Println("listening")
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "flood":
		for {
			writeJSON(driver.Report{Event: driver.Text, Text: "more"})
		}
	case "unknown-id":
		writeJSON(driver.Report{Event: driver.Ready})
		writeJSON(driver.Report{Event: driver.End, ID: "mine", Outcome: driver.Completed})
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "silent":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "exit-at-start":
		fmt.Fprintln(os.Stderr, "no such module")
		os.Exit(7)
	default:
		goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/agentsim/agentsim/scenarios/internal/check_test.blockForever"))
	}
}

type childProcess struct {
	io.Reader
	io.Writer
	cmd *exec.Cmd
}

func (c childProcess) Kill() { _ = c.cmd.Process.Kill() }

func (c childProcess) Wait() int {
	state, _ := c.cmd.Process.Wait()
	return state.ExitCode()
}

// newChat returns the example host with a real agent process. If HIDE_FAILURES is set, it reports failures as completed.
func newChat(onEnd func(id, outcome string)) *goroutines.Chat {
	return &goroutines.Chat{
		Clock: clock.New(),
		Launch: func(args ...string) goroutines.Process {
			cmd := exec.Command("claude", args...)
			in, _ := cmd.StdinPipe()
			out, _ := cmd.StdoutPipe()
			_ = cmd.Start()
			return childProcess{Reader: out, Writer: in, cmd: cmd}
		},
		Screen: goroutines.Screen{Text: func(string) {}, Ended: func(id, outcome, _ string) {
			if outcome == "failed" && os.Getenv("HIDE_FAILURES") != "" {
				outcome = "completed"
			}
			onEnd(id, outcome)
		}},
	}
}

func writeJSON(value any) { _ = json.NewEncoder(os.Stdout).Encode(value) }

func serveDriver() {
	chat := newChat(func(id, outcome string) {
		writeJSON(driver.Report{Event: driver.End, ID: id, Outcome: driver.Outcome(outcome)})
	})
	if path := os.Getenv("PROCESS_INFO_PATH"); path != "" {
		cwd, _ := os.Getwd()
		text, _ := json.Marshal(processInfo{PID: os.Getpid(), Home: os.Getenv("HOME"), Cwd: cwd, Secret: os.Getenv("SECRET")})
		_ = os.WriteFile(path+".new", text, 0o600)
		_ = os.Rename(path+".new", path)
	}
	writeJSON(driver.Report{Event: driver.Ready})
	for in, c := json.NewDecoder(os.Stdin), new(driver.Command); in.Decode(c) == nil; {
		if c.Op == driver.Stop {
			chat.Stop()
		} else {
			chat.Send(c.ID, c.Text)
		}
	}
}

type processInfo struct {
	PID               int
	Home, Cwd, Secret string
}

func serveACP() {
	type object = map[string]any
	sendResponse := func(id string, result object) {
		writeJSON(object{"jsonrpc": "2.0", "id": json.RawMessage(id), "result": result})
	}
	chat := newChat(func(id, outcome string) {
		if reason := map[string]string{"completed": "end_turn", "stopped": "cancelled"}[outcome]; reason != "" {
			sendResponse(id, object{"stopReason": reason})
		} else {
			writeJSON(object{"jsonrpc": "2.0", "id": json.RawMessage(id), "error": object{"code": -32603, "message": "it failed"}})
		}
	})
	defer chat.Close()
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Prompt []struct{ Text string } }
		}
		switch _ = in.Decode(&request); request.Method {
		case "session/prompt":
			chat.Send(string(request.ID), request.Params.Prompt[0].Text)
		case "session/cancel":
			chat.Stop()
		default:
			sendResponse(string(request.ID), object{
				"protocolVersion": json.Number(cmp.Or(os.Getenv("ACP_VERSION"), "1")), "_meta": object{"steering": true}, "sessionId": "s",
				"agentCapabilities": object{"sessionCapabilities": object{"resume": object{}}},
			})
		}
	}
}
