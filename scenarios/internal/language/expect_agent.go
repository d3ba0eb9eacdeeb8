package language

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/screen"
)

var agentExpectVerbs = []verb{
	newAgentExpectVerb("recorded", "TEXT never|once|twice", "Asserts how many times the agent's processes recorded the text in their conversation.",
		func(p *parser, _ string) assertion {
			countWords := []string{"never", "once", "twice"}
			text, n := p.parseMessage(), slices.Index(countWords, p.parseChoice("count", countWords...))
			if n == 0 && !p.isSendable(text) { // Otherwise the assertion could never fail.
				p.setError("Use the same text as the statement that sends it.", "no line above sends %q", truncateText(text))
			}
			return func(runner *Runner) string {
				return describeMismatch(fmt.Sprintf("recorded count of %q", text), runner.countRecorded(text), n)
			}
		}),
	newAgentExpectVerb("history", "", "Compares the prompts that the agent recorded, in order, with the indented lines below.",
		parseLinesAssertion("history", func(runner *Runner, _ string) (lines []string) {
			for _, prompt := range runner.getAgentLog().History {
				lines = append(lines, screen.QuoteIfUnprintable(prompt))
			}
			return lines
		})),
	newAgentExpectVerb("requests", "", "Compares the wire names of the frames that the agent read, in order, with the indented lines below.",
		parseLinesAssertion("list of requests", func(runner *Runner, _ string) []string { return runner.getAgentLog().Requests })),
	newAgentExpectVerb("interrupts", "N", "Asserts that the agent has received N interrupts.",
		parseCountAssertion("interrupt count", func(runner *Runner, _ string) int { return runner.getAgentLog().InterruptCount })),
	newAgentExpectVerb("launches", "N", "Asserts that N agent processes have been started.",
		parseCountAssertion("launch count", func(runner *Runner, _ string) int { return runner.getAgentLog().LaunchCount })),
	newAgentExpectVerb("is", "running|gone", "Asserts whether an agent process is running.", func(p *parser, name string) assertion {
		isRunning := p.parseChoice("state", "running", "gone") == "running"
		return func(runner *Runner) string {
			return describeMismatch("whether "+name+" is running", runner.getAgentLog().IsRunning, isRunning)
		}
	}),
}

func newAgentExpectVerb(keyword, args, help string, parseArgs func(*parser, string) assertion) verb {
	return newExpectVerb(AgentAssertion, "AGENT "+keyword, args, help, func(p *parser, subject string) assertion {
		p.usesAgentLog = true
		return parseArgs(p, subject)
	})
}

func (runner *Runner) getAgentLog() *AgentLog {
	if runner.Run == nil {
		return runner.external.AgentLog()
	}
	return &runner.Monitor(runner.logMonitorIndex).(*logMonitor).log
}

// countRecorded allows for an external host that wraps its messages. The built-in host never does.
func (runner *Runner) countRecorded(text string) int {
	if runner.external != nil {
		return runner.getAgentLog().countRecorded(text)
	}
	return runner.Checks().CountRecorded(text)
}

// isSendable reports whether text contains a message that an earlier statement sends, or a built-in message.
func (p *parser) isSendable(text string) bool {
	return slices.ContainsFunc(append([]string{"/compact", protocol.ContinueMessage}, p.sentTexts...), func(part string) bool {
		return strings.Contains(text, part)
	})
}
