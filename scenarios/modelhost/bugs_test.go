package modelhost_test

import (
	"encoding/json/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/scenarios/modelhost"
)

// bugsByCell lists, for cells of the default check on Codex, the bugs that each finds.
var bugsByCell = map[string][]bug.Switch{
	"plain":     {bug.PhoneDropsSubmission, bug.PhoneDropsRevision, bug.ListRefilledInPlace},
	"stop@send": {bug.StoppedSendVanishes, bug.WithdrawalRefillsComposer, bug.NoteUnderPreviousTurn, bug.HeaderOnStoppedSend, bug.ListHidesStopRow, bug.DuplicateRowKey},

	"withhold-echo+stop":                          {bug.OrphanTurnHeader, bug.OpenerAtMovedRow, bug.NamedTurnIgnored, bug.AbsentReadAsNull},
	"withhold-echo+steer-stop@in:turn/start":      {bug.OpenerMeasuredAtMovedRow, bug.StoppedSendAboveUnechoedOpener, bug.StoppedSendSplitsExchange},
	"withhold-echo+lost-resend":                   {bug.PhoneResendSwallowed},
	"withhold-echo+exit":                          {bug.DoubtBlocksOutbox, bug.DoubtEntrySkipped, bug.SenderNeverSettles},
	"stall-echo+stop":                             {bug.DoubtCalledWithdrawn},
	"delay-turn-started+stop":                     {bug.RowsHeldUntilNextSend},
	"delay-turn-started+device-stop":              {bug.PhoneStopNeedsTurn, bug.PhoneHidesStop},
	"delay-turn-started+steer-stop@in:turn/start": {bug.SendOrderOff},
	"delay-turn-started+late-steer-stop@echoes":   {bug.NamedBeatsLoadedOpener},

	"offline-turn":                     {bug.ClientStaysStale},
	"offline-stop-stop":                {bug.UnsentDropped},
	"offline-steer-stop@in:turn/start": {bug.OldHostFloorOff},
	"lost-send-stop@send":              {bug.PhoneReturnsStoppedText},

	"ask-exit":            {bug.DeadAgentReadsWorking, bug.DeadPromptAnswerable, bug.WorkFieldsMismerged},
	"exit-quit":           {bug.CauseForWrongDeath},
	"quit-crash":          {bug.CutHasNoCause, bug.CauseRowReworded, bug.CauseRowFolds, bug.GracefulExitReadsCrash, bug.EndRecordedLate, bug.FailedEndReadsCrash},
	"crash-quit":          {bug.LateProofRowUnscoped},
	"restart-crash":       {bug.SharedRuntimeFile},
	"crash-continue":      {bug.NoContinueWithoutOffer},
	"steer-quit-continue": {bug.SteerHidesContinue},
	"device-continue":     {bug.ContinueSendsTwice},
}

// TestCheckFindsBugs requires each cell to fail with its bug, and to pass in the same configuration without it.
func TestCheckFindsBugs(t *testing.T) {
	executable := os.Getenv("AGENTSIM_EXECUTABLE")
	if executable == "" {
		t.Skip("AGENTSIM_EXECUTABLE is not set to the path of agentsim")
	}
	for cell, bugs := range bugsByCell {
		baselines := map[modelhost.Options]*sync.Once{}
		for _, name := range bugs {
			options := modelhost.Options{Agent: "codex", Bug: string(name)}.WithDefaults()
			options.Bug = ""
			if baselines[options] == nil {
				baselines[options] = &sync.Once{}
			}
			t.Run(string(name), func(t *testing.T) {
				t.Parallel()
				assertVerdict(t, "failed", executable, cell, "--bug", string(name))
				baselines[options].Do(func() {
					assertVerdict(t, "passed", executable, cell, "--client", options.Client, "--second-client", options.SecondClient,
						"--profile", options.Profile, "--quit", options.Quit, "--fault", options.Fault, "--latency", options.Latency.String())
				})
			})
		}
	}
}

func assertVerdict(t *testing.T, expected, executable, cell string, hostFlags ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), executable, slices.Concat([]string{
		"check", "--agent", "codex", "--driver", "--json", "--out", t.TempDir(), "--match", "^" + regexp.QuoteMeta(cell) + "$",
		"--", executable, "host", "--agent", "codex",
	}, hostFlags)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, _ := cmd.Output() // The report has the verdict.
	var report struct {
		Verdict string `json:"verdict"`
	}
	require.NoError(t, json.Unmarshal(output, &report), stderr.String())
	assert.Equal(t, expected, report.Verdict, "cell %s with %v:\n%.3000s", cell, hostFlags, output)
}

func TestManualListsEachBugThatIsNotFound(t *testing.T) {
	manual, err := os.ReadFile("../../docs/host.md")
	require.NoError(t, err)
	_, missedSection, _ := strings.Cut(string(manual), "## Bugs that are not found")
	for _, entry := range bug.All {
		isFound := false
		for _, bugs := range bugsByCell {
			isFound = isFound || slices.Contains(bugs, entry.Name)
		}
		assert.Equal(t, !isFound, strings.Contains(missedSection, "`"+string(entry.Name)+"`"), "whether docs/host.md lists %s", entry.Name)
	}
}
