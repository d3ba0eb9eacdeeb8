package world

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/recording"
)

// downName is the name of the message that reports a peer's exit or a disconnection.
const downName = "down"

// The names that an order block can use for the steps of the built-in host and clients.
var (
	hostActions = []string{"lands the cleanup", "resumes the chat"}
	hostTimers  = []string{
		"the agent's start", "the agent's exit", "the cleanup", "the quit", "the settings", "its capabilities", "the Stop's grace",
		"Codex's answer", "the turn's opening", "the turn's end", "the task stop",
	}
	clientMethods = strings.Fields(`subscribe unsubscribe history send retry stop answer stop-task send-card delete-card
		resume-queue continue resume-chats rewind close`)
	hostFrames = strings.Fields(`hello snapshot batch reset`)
)

// ListHostActions returns the names of the built-in host's own actions.
func ListHostActions() []string { return hostActions }

// ListHostTimers returns the names of the built-in host's timers.
func ListHostTimers() []string { return hostTimers }

// ListClientMessages returns the names of the messages between the built-in host and its clients.
func ListClientMessages() []string {
	names := slices.Concat(clientMethods, hostFrames, []string{downName})
	for _, method := range clientMethods {
		names = append(names, method+" answer")
	}
	return names
}

// ListFrameNames returns every name that a scenario can use for a frame to or from a: each wire name, each of its
// prefixes up to a colon, and each name of a burst.
func (a *Agent) ListFrameNames() []string {
	names := []string{downName, "text"}
	for burstName := range a.wireNamesByBurst {
		names = append(names, burstName)
	}
	for _, point := range a.Program.Dialect.ListPoints() {
		_, name, _ := strings.Cut(point, ":")
		for _, prefix := range listPrefixes(name) {
			names = append(names, prefix)
			if method, ok := strings.CutPrefix(prefix, "response:"); ok {
				names = append(names, method+" answer", method+" refusal")
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func listPrefixes(wireName string) (prefixes []string) {
	for i, character := range wireName {
		if character == ':' {
			prefixes = append(prefixes, wireName[:i])
		}
	}
	return append(prefixes, wireName)
}

// ListAliases returns the wire names, with their prefixes, by which a step can refer to the burst msg.
func (a *Agent) ListAliases(msg any) (aliases []string) {
	for _, name := range a.ListWireNames(msg) {
		aliases = append(aliases, listPrefixes(name)...)
	}
	return aliases
}

// MatchesFrame reports whether name, from a scenario, refers to the frame that a fake's record calls recordedName.
// The name of a burst refers to the burst's last significant frame.
func (a *Agent) MatchesFrame(name, recordedName string) bool {
	pattern := strings.ToLower(name)
	if method, ok := strings.CutSuffix(pattern, " answer"); ok {
		pattern = "response:" + method
	} else if method, ok := strings.CutSuffix(pattern, " refusal"); ok {
		pattern = "response:" + method + ":error"
	} else if wireName, ok := a.wireNamesByBurst[pattern]; ok {
		pattern = strings.ToLower(wireName)
	}
	return recording.Matches(pattern, strings.ToLower(recordedName))
}

// getWireName returns the name of a frame that is not a response, given its JSON encoding.
func getWireName(line []byte) string {
	name, _ := new(recording.Namer).Name(recording.Out, line)
	_, name, _ = strings.Cut(name, ":")
	return name
}
