package client_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/sim"
)

// A traceEntry is one frame of a chat's stream, with the host's state after that frame.
type traceEntry struct {
	frame        *protocol.Frame
	chat         host.Chat
	senderScreen *screen.Screen // screen of the sending device
}

// recordTrace runs a scenario with a stopped steer, a send during Stopping, a send withdrawn when the agent
// process exits, and a removed row.
func recordTrace(t *testing.T, sender client.Kind, pageSize int) (trace []traceEntry) {
	t.Helper()
	config := host.DefaultConfig(host.Codex)
	config.PageSize = pageSize
	var chat host.Chat
	r := sim.NewRun(sim.World{
		Members: []sim.Member{
			{Name: "host", Node: host.New(config)},
			{Name: "codex", Node: fakecodex.New(fakecodex.Config{}), Process: true},
			{Name: "me", Node: client.New(client.DefaultConfig("me", sender))},
		},
		Links: []sim.Link{{From: "codex", To: "host"}, {From: "host", To: "codex"}, {From: "host", To: "me", Synchronous: true}, {From: "me", To: "host"}},
	}, func(event any) {
		if sent, ok := event.(sim.Sent); ok {
			if frame, ok := sent.Msg.(*protocol.Frame); ok && frame.Kind == protocol.Batch {
				trace = append(trace, traceEntry{frame: frame, chat: chat})
			}
		} else if noted, ok := event.(sim.Noted); ok {
			if published, ok := noted.Value.(host.Published); ok {
				chat = host.Chat(published)
			} else if s, ok := noted.Value.(*screen.Screen); ok && trace != nil && trace[len(trace)-1].senderScreen == nil {
				trace[len(trace)-1].senderScreen = s
			}
		}
	})
	applyInput := func(input client.Input) {
		r.RunUntilIdle()
		require.True(t, r.SendInput("me", input), "input %#v is not enabled", input)
		r.RunUntilIdle()
	}

	applyInput(client.Send{Text: "say: one"})
	applyInput(client.Send{Text: "hold: two"})
	r.Arm("codex", "withhold-echo", sim.Once)
	applyInput(client.Send{Text: "a steer"})
	r.Hold("codex", "host")
	applyInput(client.Stop{})
	applyInput(client.Send{Text: "say: three"})
	r.Release("codex", "host")
	r.RunUntilIdle()
	r.Arm("codex", "delay-turn-started", sim.Once)
	applyInput(client.Send{Text: "never opens"})
	applyInput(client.Stop{})
	r.Wait(time.Minute)
	applyInput(client.Send{Text: "/compact"})
	applyInput(client.Send{Text: "say: four"})
	require.Nil(t, r.Failure())
	return trace
}

// findFirstSharedKey returns the key of the row from which a and b must be equal: "" if both are fully loaded, and
// otherwise the first turn anchor of the shorter one. ok is false if that screen lies within a single turn.
func findFirstSharedKey(a, b *screen.Screen) (key string, ok bool) {
	if !a.Transcript.HasOlder || b.Transcript.HasOlder && len(b.Rows()) < len(a.Rows()) {
		a = b
	}
	if !a.Transcript.HasOlder {
		return "", true
	}
	for _, row := range a.Rows() {
		if row.Heads {
			return row.Key, true
		}
	}
	return "", false
}

// formatLinesFrom formats the rows of s, starting at key. Running durations are masked, because each device
// renders at a different time.
func formatLinesFrom(key string, s *screen.Screen) (lines []string) {
	rows := s.Rows()
	for _, row := range rows[max(slices.IndexFunc(rows, func(row screen.Row) bool { return row.Key == key }), 0):] {
		if row.Kind == screen.Header && row.Active {
			row.Text = "running"
		}
		lines = append(lines, row.String())
	}
	return append(lines, fmt.Sprint("working ", s.Working, ", stopping ", s.Stopping))
}

// CASE-8: after every frame, a phone that subscribed at any earlier frame and the sending device both render the
// same rows as a newly connected desktop.
func TestPhoneParityFromEveryJoinPoint(t *testing.T) {
	desktop := client.DefaultConfig("fresh", client.DesktopSender)
	for _, sender := range []client.Kind{client.DesktopSender, client.Phone} {
		for _, pageSize := range []int{200, 6} {
			t.Run(fmt.Sprintf("%s sends, pages of %d", sender, pageSize), func(t *testing.T) {
				trace := recordTrace(t, sender, pageSize)
				requireCaseCoverage(t, trace)
				partialPageCount := 0
				for joinIndex := range trace {
					phone := startDevice(client.Phone, trace[joinIndex].chat.Snapshot(pageSize))
					for n, m := range trace[joinIndex:] {
						if n > 0 {
							phone.deliver(m.frame)
						}
						expected := client.RenderSnapshot(&desktop, m.chat.Snapshot(pageSize))
						for name, actual := range map[string]*screen.Screen{"phone": phone.Screen(), "sender": m.senderScreen} {
							if firstKey, ok := findFirstSharedKey(expected, actual); ok {
								diff := cmp.Diff(formatLinesFrom(firstKey, expected), formatLinesFrom(firstKey, actual))
								require.Empty(t, diff, "%s at frame %d, phone subscribed at frame %d: -expected +actual", name, joinIndex+n, joinIndex)
								if firstKey != "" {
									partialPageCount++
								}
							}
						}
					}
				}
				require.Equal(t, pageSize < 200, partialPageCount > 0, "compared %d partial pages with page size %d", partialPageCount, pageSize)
			})
		}
	}
}

// requireCaseCoverage verifies that trace contains every case that the parity test is meant to cover.
func requireCaseCoverage(t *testing.T, trace []traceEntry) {
	t.Helper()
	last := trace[len(trace)-1]
	require.Subset(t, last.senderScreen.Lines(false), []string{"> a steer", "> never opens", stopRow, "| three"})
	require.True(t, last.chat.Journal.Send("me-3").IsWithdrawn(), "the steer me-3 must be withdrawn")
	require.True(t, slices.ContainsFunc(last.chat.Journal.Submissions(), func(s *protocol.Submission) bool { return s.IsWithdrawn() && s.Recovered }))
	require.True(t, slices.ContainsFunc(trace, func(m traceEntry) bool { return m.senderScreen.Stopping }))
	require.True(t, slices.ContainsFunc(trace, func(m traceEntry) bool { return m.frame.Removed != nil }))
	require.Equal(t, last.chat.Journal.Outline(), last.senderScreen.Transcript.Rail, "PLACE-15")
}
