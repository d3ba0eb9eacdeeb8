package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A granularity selects the points of a turn at which a live host meets a race.
type granularity uint8

const (
	phases     granularity = iota // after the user's actions, the turn's start and its end, and while it is held
	boundaries                    // at each action of the agent, and each frame that begins or ends something
	everyFrame
)

// A race is a race block for a host that cannot be searched. base runs at the agent's pace, and placed is inserted
// at each point of it.
type race struct {
	scenario      *scenario
	before, after string // source
	base, placed  []language.Step
}

// listRaces splits the race block of s. Its first thread, or the first step of its only thread, is the base. For
// each "may" fault there are further races, which arm the fault before the block, and at each point.
func listRaces(s *scenario) []*race {
	threads := s.program.ListRaceThreads()
	plain := &race{scenario: s, base: threads[0], placed: slices.Concat(threads[1:]...)}
	if len(threads) == 1 && len(plain.base) > 0 {
		plain.base, plain.placed = plain.base[:1], plain.base[1:]
	}
	plain.before, plain.after = s.program.SplitSource()
	races := []*race{plain}
	for _, step := range s.program.ListSteps() {
		if step.Kind != language.ArmFault || step.Arming != sim.May {
			continue
		}
		step.Name, step.Arming = strings.Replace(step.Name, " may ", " fault ", 1), sim.Once
		early, late := *plain, *plain
		early.scenario = &scenario{name: s.name + "+" + step.Text, program: s.program, granularity: s.granularity}
		early.before += step.Name + "\n"
		late.scenario, late.placed = early.scenario, slices.Concat([]language.Step{step}, plain.placed)
		races = append(races, &early, &late)
	}
	return races
}

func formatOrderBlock(steps []language.Step) string {
	order := make([]sim.Step, len(steps))
	for i, step := range steps {
		order[i] = step.Step
	}
	return language.FormatOrderBlock(order)
}

// formatSurvey returns the source that runs the base alone. It is equal for races that one survey can serve.
func (r *race) formatSurvey() string { return r.before + formatOrderBlock(r.base) }

func (r *race) newCell(name, source string) *cell {
	program, err := language.Compile(r.scenario.program.Path(), strings.NewReader(source))
	return &cell{name: name, scenario: r.scenario, program: program, Err: err}
}

var (
	// turnTraffic matches the requests and responses that belong to a turn, or to starting the agent for one.
	turnTraffic = regexp.MustCompile(`(?i)^(control_)?(re(quest|sponse):)?(turn/|thread/(start|resume)$|initialize$|user$|can_use_tool$|item/)`)
	// boundaryFrames matches the frames that begin or end something.
	boundaryFrames = regexp.MustCompile(`(?i)^(response:turn/start|turn/|user$|system:init|result|command_lifecycle:(queued|started))|requestapproval|can_use_tool`)
	phasePoints    = regexp.MustCompile(`^(turn/started|system:init|finishes-the-turn)$`)
)

// getPointName names the point after move, or returns "" if move is unrelated to the turn.
func getPointName(move language.Step) string {
	words := strings.Fields(move.Name)
	switch {
	case len(words) < 2:
		return ""
	case move.Kind != language.NodeStep:
		return words[1]
	case words[1] != "gets":
		return strings.Join(words[1:], "-")
	case (words[0] != world.Host || strings.Contains(words[2], "response:")) && !turnTraffic.MatchString(words[2]):
		return ""
	case words[0] != world.Host:
		return "in:" + words[2]
	}
	return words[2]
}

// includes reports whether g has the point after moves[index].
func (g granularity) includes(moves []language.Step, index int) bool {
	move, point := moves[index], getPointName(moves[index])
	isLastOfStep := func() bool {
		for _, later := range moves[index+1:] {
			if getPointName(later) != "" {
				return later.Kind != language.NodeStep
			}
		}
		return false
	}
	switch {
	case point == "":
		return false
	case move.Kind != language.NodeStep:
		return move.Kind.IsUserAction() // A fault or a release changes nothing until the agent next moves.
	case g == phases:
		return phasePoints.MatchString(point) || isLastOfStep()
	case g == boundaries && strings.Contains(move.Name, " gets "):
		return boundaryFrames.MatchString(strings.TrimPrefix(point, "in:"))
	}
	return true
}

// removeDefaultMoves omits the moves that the agent makes anyway. It keeps the last one before each other step and
// before the end, with the earlier ones of the same name, so that a replay counts to the right one.
func removeDefaultMoves(moves []language.Step) (kept []language.Step) {
	lastName := ""
	for _, move := range slices.Backward(moves) {
		if move.Kind != language.NodeStep {
			lastName = ""
		} else if lastName == "" && getPointName(move) != "" {
			lastName = move.Name
		}
		if move.Kind != language.NodeStep || move.Name == lastName {
			kept = append(kept, move)
		}
	}
	slices.Reverse(kept)
	return kept
}

// endsTurn reports whether step is meant to end the turn. The final checks then release the agent, after step has
// had its effect.
func endsTurn(step language.Step) bool {
	return step.Kind == language.Stop || step.Kind == language.Quit || step.Kind == language.Crash ||
		step.Kind == language.ArmFault && step.Text == language.ExitFault
}

// placeCells returns a cell for each point of g among moves, the result of the race's survey.
func (r *race) placeCells(moves []language.Step, g granularity) (cells []*cell) {
	countByPoint := map[string]int{}
	for index, move := range moves {
		point := getPointName(move)
		countByPoint[point]++
		if !g.includes(moves, index) {
			continue
		}
		if countByPoint[point] > 1 {
			point = fmt.Sprintf("%s#%d", point, countByPoint[point])
		}
		source := r.before + formatOrderBlock(append(removeDefaultMoves(moves[:index+1]), r.placed...))
		for _, later := range moves[index+1:] {
			if later.Kind.IsUserAction() && r.scenario.granularity == everyFrame || later.Kind != language.NodeStep && !slices.ContainsFunc(r.placed, endsTurn) {
				source += later.Name + "\n"
			}
		}
		cells = append(cells, r.newCell(r.scenario.name+"@"+point, source+r.after))
	}
	return cells
}
