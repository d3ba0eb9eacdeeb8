package importer

import (
	"slices"
	"strings"
)

// A raceRange selects steps[start:end] for the scenario's race block, and is empty if there is none.
type raceRange struct {
	start, end int
	// keepsHolds keeps a reply open that only a later action ended, so every order overlaps as in the log.
	keepsHolds bool
}

// inferredRaceActions limits how far an inferred race extends backwards, since a sweep's time is exponential in it.
const inferredRaceActions = 4

// findFinalRange returns the range of the last actionCount user actions.
func findFinalRange(steps []step, actionCount int) raceRange {
	start := len(steps)
	for index := start - 1; index >= 0 && actionCount > 0; index-- {
		if steps[index].isUserAction {
			start, actionCount = index, actionCount-1
		}
	}
	return raceRange{start: findPreparationStart(steps, start), end: len(steps)}
}

// findUnorderedRange returns the range of the turns that the last unordered step overlaps. The steps that follow
// begin with a new turn, so they are enabled after every order of the race.
func findUnorderedRange(steps []step) raceRange {
	last := len(steps) - 1
	for last >= 0 && !steps[last].isUnordered {
		last--
	}
	if last < 0 {
		return raceRange{}
	}
	end := len(steps)
	if offset := slices.IndexFunc(steps[last+1:], func(s step) bool { return s.startsTurn }); offset >= 0 {
		end = findPreparationStart(steps, last+1+offset)
	}
	start, actionCount := end, 0
	for index := end - 1; index >= 0 && (start > last || actionCount < inferredRaceActions); index-- {
		if s := steps[index]; s.isUserAction {
			start, actionCount = index, actionCount+1
			if index < last && s.startsTurn && !s.isUnordered {
				break
			}
		}
	}
	if actionCount > maxRaceActions {
		return raceRange{}
	}
	start = findPreparationStart(steps, start)
	// An exit is optional in a race, so a hold that only an exit ends would block the steps that follow.
	removesHolds := slices.ContainsFunc(steps[start:end], func(s step) bool {
		return s.releasesReply() || s.getFaultName() == "exit" && end < len(steps)
	})
	return raceRange{start: start, end: end, keepsHolds: !removesHolds}
}

// findPreparationStart returns the index of the first step that prepares steps[index], or else index.
func findPreparationStart(steps []step, index int) int {
	for 0 < index && index < len(steps) && (steps[index].isImmediate || steps[index-1].armsFault()) {
		index--
	}
	return index
}

func (s step) getFaultName() string {
	if len(s.words) == 3 && s.words[1] == "fault" {
		return s.words[2]
	}
	return ""
}

// armsFault reports whether s arms a fault that a later step triggers. The exit fault is injected immediately.
func (s step) armsFault() bool { return s.getFaultName() != "" && s.getFaultName() != "exit" }

func (s step) releasesReply() bool { return len(s.words) == 2 && s.words[1] == "release" }

// formatBlock formats r as a race block. User actions keep their order, and each fault that is not a hold may be
// injected at any point.
func (r raceRange) formatBlock(agent string, steps []step) []string {
	if r.start == r.end {
		return nil
	}
	var faults, userSteps, hostSteps []string
	for _, s := range steps[r.start:r.end] {
		switch fault := s.getFaultName(); {
		case s.isUserAction && r.keepsHolds:
			userSteps = append(userSteps, "  "+s.String())
		case s.isUserAction:
			userSteps = append(userSteps, "  "+holdRemover.Replace(s.String()))
		case fault != "" && fault != holdOpening && fault != holdRecord:
			faults = append(faults, agent+" may "+fault)
		case s.words[0] == "host start":
			hostSteps = append(hostSteps, "  host start")
		}
	}
	lines := slices.Concat(slices.Compact(slices.Sorted(slices.Values(faults))), []string{"race"}, userSteps)
	if !r.keepsHolds && endsWithHeldReply(steps[:r.start]) {
		lines = append(lines, "meanwhile", "  "+agent+" release")
	}
	if hostSteps != nil {
		lines = slices.Concat(lines, []string{"meanwhile"}, hostSteps)
	}
	return append(lines, "end")
}

var holdRemover = strings.NewReplacer(`"hold:`, `"say:`, " hold:", " say:")

// endsWithHeldReply reports whether the last user action of steps sends a hold that no later step releases.
func endsWithHeldReply(steps []step) bool {
	for _, s := range slices.Backward(steps) {
		if s.isUserAction || s.releasesReply() {
			return holdRemover.Replace(s.String()) != s.String()
		}
	}
	return false
}
