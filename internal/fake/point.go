package fake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/internal/spelling"
)

// commonPoints lists the names that a trigger can match in every fake. A final "*" stands for free text.
const commonPoints = `in:text out:text process:eof process:signal:SIGINT process:signal:SIGTERM process:signal:SIGKILL
	event:received event:refused:* event:recorded event:dropped event:turn-picked event:turn-opened event:output
	event:interrupt:taken event:interrupt:denied event:interrupt:unanswered
	event:turn-ended:completed event:turn-ended:interrupted event:turn-ended:failed
	event:asked event:answered:* event:unasked event:task-started
	event:task-ended:completed event:task-ended:interrupted event:task-ended:failed event:ignored:*`

// maxTypoDistance is the largest edit distance at which an unknown point counts as a misspelling.
const maxTypoDistance = 2

// An unknownPointError reports a point that matches no frame or event of an agent.
type unknownPointError struct {
	agentName, point, closest string
	isTypo                    bool // false if point may belong to another agent
}

func (e *unknownPointError) Error() string {
	return fmt.Sprintf("%s has no point %q; the closest is %q", e.agentName, e.point, e.closest)
}

func (p Program) listTriggerPoints() []string {
	return append(strings.Fields(commonPoints), p.Dialect.ListPoints()...)
}

func (p Program) listWaitOnlyPoints() []string {
	points := []string{ctl.Started, ctl.Exited, ctl.Held, stderrDrained}
	for _, fault := range p.ListFaults() {
		points = append(points, "fault:"+fault.Name)
	}
	return points
}

// ValidateWaitPoint returns an error if pattern matches no entry that p records for a valid protocol exchange.
func (p Program) ValidateWaitPoint(pattern string) error {
	return p.validatePoint(pattern, append(p.listTriggerPoints(), p.listWaitOnlyPoints()...))
}

func (p Program) validateTriggerPoint(pattern string) error {
	err := p.validatePoint(pattern, p.listTriggerPoints())
	if err != nil && p.ValidateWaitPoint(pattern) == nil {
		return fmt.Errorf("point %q is valid only for wait, not in a trigger", pattern)
	}
	return err
}

// validatePoint returns an error if no alternative of pattern matches one of names, or if any alternative is
// misspelled. Other unknown alternatives are allowed, so that one pattern can serve several agents.
func (p Program) validatePoint(pattern string, names []string) error {
	var err error
	hasMatch := false
	for point := range strings.SplitSeq(pattern, "|") {
		if slices.ContainsFunc(names, func(name string) bool { return canMatch(point, name) }) {
			hasMatch = true
			continue
		}
		closest, distance := spelling.FindClosest(strings.ToLower(point), listPrefixes(names))
		isTypo := point != "" && distance <= maxTypoDistance
		err = &unknownPointError{agentName: p.Name, point: point, closest: closest, isTypo: isTypo}
		if isTypo {
			return err
		}
	}
	if hasMatch {
		return nil
	}
	return err
}

func canMatch(point, name string) bool {
	prefix, hasFreeText := strings.CutSuffix(name, "*")
	_, shortPrefix, _ := strings.Cut(prefix, ":")
	return recording.Matches(point, name) || hasFreeText && (strings.HasPrefix(point, prefix) || strings.HasPrefix(point, shortPrefix))
}

// listPrefixes returns every point that matches one of names: each prefix up to a colon, with and without its first part.
func listPrefixes(names []string) []string {
	var prefixes []string
	for _, name := range names {
		parts := strings.Split(strings.TrimSuffix(name, ":*"), ":")
		for end := 1; end <= len(parts); end++ {
			prefixes = append(prefixes, strings.Join(parts[:end], ":"))
			if end > 1 {
				prefixes = append(prefixes, strings.Join(parts[1:end], ":"))
			}
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}
