package fakeclaude

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/sim"
)

// searchOutputs returns every output sequence and race mark that a search reaches. The host sends each of
// setupMessages and runs until quiescent, then sends racingMessages without waiting.
func searchOutputs(t *testing.T, config Config, launch wire.Launch, setupMessages, racingMessages []any) []string {
	t.Helper()
	w := newWorld(config)
	w.Setup = func(r *sim.Run) {
		for _, msg := range append([]any{launch}, setupMessages...) {
			r.SendInput("host", msg)
			r.RunUntilIdle()
		}
		r.SendInput("host", clearLabels{})
	}
	w.Scenario = make([][]sim.Step, 1)
	for i, msg := range racingMessages {
		w.Scenario[0] = append(w.Scenario[0], sim.Step{Name: strconv.Itoa(i), Do: func(r *sim.Run) bool { return r.SendInput("host", msg) }})
	}
	w.Teardown = func(r *sim.Run) {
		r.Heal()
		r.RunUntilQuiescent(5)
		r.Mark(getReceivedLabels(r))
	}
	result := sim.Search(t.Context(), w, sim.Options{})
	require.Nil(t, result.Failure)
	require.True(t, result.Complete)
	return slices.Sorted(maps.Keys(result.Marks))
}

// Each order was observed from Claude Code 2.1.328 with pipelined input.
func TestSearchReachesEveryObservedOrder(t *testing.T) {
	const (
		aborted       = "Marker result:aborted_streaming A:cancelled"
		abortedReply  = "cut:one " + aborted
		completedTurn = "echo:A said:one result:completed A:completed idle"
		merged        = "echo:A said:one result:completed A:completed echo:B B:started C:started init echo:C said:ok result:completed B:completed C:completed idle"
	)
	warmupMessages, heldMessages := []any{newMessage("W", "warm")}, []any{newMessage("A", "hold: one")}
	a, b, c := newMessage("A", "say: one"), newMessage("B", "two"), newMessage("C", "three")
	for name, race := range map[string]struct {
		setupMessages, race []any
		orders              []string
	}{
		"interrupt on the first turn": {nil, []any{a, interruptRequest}, []string{
			"running A:queued receipt[A] A:started init echo:A " + aborted + " idle",
		}},
		"interrupt on a later turn": {warmupMessages, []any{a, interruptRequest}, []string{
			"running A:queued receipt[A] A:started init " + completedTurn,
			"running A:queued A:started receipt[] init echo:A " + aborted + " idle",
			"running A:queued A:started init receipt[] echo:A " + aborted + " idle",
		}},
		"cancel_queued on the first turn": {nil, []any{a, interruptAndCancelQueued}, []string{"running A:queued A:cancelled receipt[] [A] idle"}},
		"cancel_queued on a later turn": {warmupMessages, []any{a, interruptAndCancelQueued}, []string{
			"running A:queued A:cancelled receipt[] [A] idle",
			"running A:queued A:started receipt[] [] init echo:A " + aborted + " idle",
		}},
		"withdrawal": {warmupMessages, []any{a, wire.Withdraw{ID: "w", UUID: "A"}}, []string{
			"running A:queued withdrawn:false A:cancelled idle",
			"running A:queued A:started withdrawn:false init " + completedTurn,
		}},
		"interrupt as the reply finishes": {warmupMessages, []any{a, interruptRequest}, []string{
			"running A:queued A:started init echo:A said:one receipt[] result:completed A:completed idle",
			"running A:queued A:started init " + completedTurn + " receipt[]",
			"running A:queued A:started init echo:A receipt[] " + abortedReply + " idle",
		}},
		"interrupt between turns": {warmupMessages, []any{a, b, interruptRequest}, []string{
			"running A:queued A:started init echo:A B:queued said:one result:completed A:completed " +
				"B:started init receipt[] echo:B Marker result:aborted_streaming B:cancelled idle",
		}},
		"interrupt, then a message": {heldMessages, []any{interruptRequest, b}, []string{
			"receipt[] B:queued " + abortedReply + " " + formatDefaultTurn("B", "ok") + " idle",
			"receipt[] " + abortedReply + " idle running B:queued " + formatDefaultTurn("B", "ok") + " idle",
		}},
		"repeated interrupts": {append(heldMessages, b), []any{interruptRequest, interruptRequest}, []string{
			"receipt[B] receipt[B] " + abortedReply + " " + formatDefaultTurn("B", "ok") + " idle",
		}},
		"three messages": {warmupMessages, []any{a, b, c}, []string{
			"running A:queued A:started B:queued C:queued init " + merged,
			"running A:queued A:started init B:queued C:queued " + merged,
			"running A:queued B:queued C:queued A:started init " + merged,
		}},
		"interrupt as a call fails after a fold": {[]any{newMessage("A", "ask: touch a"), newMessage("B", "fail: no")}, []any{allowReply, interruptRequest}, []string{
			"answer running tool-result echo:B B:started said:API B:cancelled receipt[] result:api_error A:cancelled idle",
		}},
		"allow, then interrupt": {[]any{newMessage("A", "ask: touch a")}, []any{allowReply, interruptRequest}, []string{
			"answer running receipt[] tool-result Marker result:aborted_tools A:cancelled idle",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Subset(t, searchOutputs(t, Config{Fine: true}, defaultLaunch, race.setupMessages, race.race), race.orders)
		})
	}
}

func TestPromptInterleavesWithFinalStreamEvents(t *testing.T) {
	launch := defaultLaunch
	launch.Partial = true
	var suffixes []string
	for _, order := range searchOutputs(t, Config{}, launch, nil, []any{newMessage("A", "ask: touch a")}) {
		_, rest, _ := strings.Cut(order, "requires_action prompt")
		suffixes = append(suffixes, strings.TrimSpace(rest))
	}
	require.ElementsMatch(t, []string{"", "message_stop", "message_delta message_stop", "content_block_stop message_delta message_stop"}, suffixes)
}

func TestCancelQueuedAlwaysStopsOutput(t *testing.T) {
	for _, order := range searchOutputs(t, Config{Fine: true}, defaultLaunch, []any{newMessage("W", "warm")}, []any{newMessage("A", "one"), newMessage("B", "two"), interruptAndCancelQueued}) {
		_, after, _ := strings.Cut(order, "receipt")
		require.NotContains(t, after, "said:", order)
		require.NotContains(t, after, ":started", order)
	}
}

func TestEveryRaceIsReached(t *testing.T) {
	messages := []any{newMessage("A", "ask: touch a"), newMessage("B", "two"), newMessage("C", "three"), allowReply, interruptAndCancelQueued}
	require.Subset(t, searchOutputs(t, Config{}, defaultLaunch, []any{newMessage("W", "warm")}, append([]any{newMessage("Z", "first")}, messages...)), Races)
}
