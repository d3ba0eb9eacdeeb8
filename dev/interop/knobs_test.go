package interop

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

// reportedFaults lists, per agent, the faults that users have reported for the real agent. Users' tests and
// configuration files depend on these names.
var reportedFaults = map[string]string{
	"codex": `delay-start-response delay-turn-started events-before-response interrupt-refused-early
		interrupt-id-mismatch slow-abort repeat-interrupt-unanswered phantom-turn-id steer-after-end
		steer-id-mismatch delay-echo steer-dropped-on-interrupt child-thread-events item-after-turn-end
		retryable-error drop-turn-completed stall-mid-turn unfamiliar-server-request exit-mid-turn
		exit-with-approval-pending exit-after-last-frame exit-pipe-held close-stdin writer-lock-held
		resume-no-rollout huge-line unicode-line-separators split-writes stderr-flood`,
	"claude": `early-interrupt-noop interrupt-unanswered interrupt-error-result late-abort-result
		queue-survives-interrupt ignore-malformed-control fold-mid-turn-message foreign-result-first
		work-after-result api-error-as-success delay-idle-state withdraw-approval unfamiliar-event
		exit-mid-turn linger-after-signal resume-unknown-session split-writes stdout-noise`,
}

func TestEveryReportedFaultIsAccepted(t *testing.T) {
	for _, program := range programs {
		for name := range strings.FieldsSeq(reportedFaults[program.Name]) {
			assert.NoError(t, program.ValidateCommand(ctl.Command{Verb: ctl.Fault, Name: name, When: ctl.When{Turn: 2}}))
		}
	}
}

// The default trigger of a pipe fault names agent-specific frames, so each fault is tested with both agents.
func TestPipeFaultsAreInjectedAtDefaultTrigger(t *testing.T) {
	for _, program := range programs {
		for _, fault := range fake.ListPipeFaults() {
			t.Run(program.Name+"/"+fault.Name, func(t *testing.T) {
				f, d, prompt := faketest.New(t, program), agentProtocols[program.Name], "say: hello"
				f.Fault(fault.Name, faketest.When{})
				args := d.args
				if fault.Name == "exit-with-approval-pending" {
					prompt = "ask: touch made"
				}
				if program.Name == "claude" {
					args = append([]string{"--permission-prompt-tool=stdio"}, args...)
				}
				p := f.Launch(args...)
				c := &agentConnection{agentProtocol: d, stdin: p, stdout: bufio.NewReader(p)}
				require.NoError(t, c.sendAndWait(d.initializeRequest, d.initializedText))
				require.NoError(t, d.openChat(c, ""))
				_, err := fmt.Fprintln(p, d.formatPrompt(c.chatID, prompt))
				require.NoError(t, err)
				if fault.Name == "linger-after-signal" {
					f.Signal("SIGTERM")
				}
				f.Wait(faketest.Point{Name: "fault:" + fault.Name})
			})
		}
	}
}
