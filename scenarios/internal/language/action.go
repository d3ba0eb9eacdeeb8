package language

import (
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/sim"
)

// An Action is the meaning of a statement in terms that apply to any host.
type Action struct {
	Kind   ActionKind
	Client int // the index of the acting client
	// Text is the message, the fault, the release target, the scope of a crash, or the name of a node step.
	Text     string
	Value    string // the parameter of a fault
	Arming   sim.Arming
	Duration time.Duration
}

// An ActionKind identifies an [Action].
type ActionKind uint8

// The kinds of action. Those from [Send] to [DropResponses] are performed by or for the user.
const (
	ModelOnly ActionKind = iota // only the built-in host and clients can execute the statement
	Send
	Queue
	Stop
	Answer
	Decline
	Withdraw
	Retry
	Continue
	Quit
	Crash
	Start
	Disconnect
	Reconnect
	DropResponses
	ArmFault
	ClearFault
	Release
	Wait
	Heal
	NodeStep        // an internal step of the host or the agent, in an order block
	ScreenAssertion // an expect statement about a screen
	AgentAssertion  // an expect statement about the agent's log
)

// IsUserAction reports whether k is performed by or for the user.
func (k ActionKind) IsUserAction() bool { return k >= Send && k <= DropResponses }

// The scopes of a [Crash]. The default, "", is every process of the host except the agent.
const (
	CrashMainProcess  = "main-process"
	CrashAllProcesses = "all-processes"
)

// ExitFault is the fault that terminates the agent immediately.
const ExitFault = "exit"

// A Step is a compiled statement, in the form that an [ExternalSystem] receives.
type Step struct {
	sim.Step
	Action
	Line int
	// ArmsFault is true for a "fault" or "may" statement of any node.
	ArmsFault bool
}

// A Scheduler orders the steps of one run. [sim.Run] implements it.
type Scheduler interface {
	// RunUntilIdle runs the nodes until all are idle.
	RunUntilIdle()
	// TryStep executes step if it is enabled.
	TryStep(step sim.Step) sim.StepResult
	// ReplayStep runs the nodes until step is enabled, and executes step.
	ReplayStep(step sim.Step) sim.StepResult
	Fail(invariant, format string, args ...any)
	Failure() *sim.Failure
	VirtualTime() time.Duration
}

// An ExternalSystem is a system under test other than the built-in host and clients, for one run or search.
type ExternalSystem interface {
	// BindRun returns the scheduler of the next steps. run is the current state of a simulation, or nil if the
	// system is not simulated.
	BindRun(run *sim.Run) Scheduler
	// ApplyAction performs action, or reports false if it is not enabled.
	ApplyAction(action Action) (isEnabled bool)
	// RunInOrder calls execute, which replays steps. During the call, the agent advances only to enable the next step.
	RunInOrder(steps []Step, execute func())
	// WaitForCondition waits until isMet returns true or a short timeout expires.
	WaitForCondition(isMet func() bool)
	RenderScreen(client int) *screen.Screen
	AgentLog() *AgentLog
	RunFinalChecks()
}

func (s step) export() Step {
	return Step{Step: s.toSimStep(), Action: s.action, Line: s.Line, ArmsFault: s.verb != nil && s.verb.kind == ArmFault}
}

func exportSteps(steps []step) (exported []Step) {
	for _, s := range steps {
		if s.threads == nil {
			exported = append(exported, s.export())
		} else {
			exported = append(exported, exportSteps(slices.Concat(s.threads...))...)
		}
	}
	return exported
}

// ListSteps returns the program's steps in source order, including those inside blocks.
func (p *Program) ListSteps() []Step { return exportSteps(p.steps) }

// ListRaceThreads returns the threads of the race block, if there is one.
func (p *Program) ListRaceThreads() (threads [][]Step) {
	_, race, _ := p.splitAtRace()
	for _, thread := range race {
		threads = append(threads, exportSteps(thread))
	}
	return threads
}

// CountOrderBlocks returns the number of order blocks.
func (p *Program) CountOrderBlocks() (count int) {
	for _, s := range p.steps {
		if s.Keyword(0) == "order" {
			count++
		}
	}
	return count
}

// withAction returns v with the portable meaning kind.
func (v verb) withAction(kind ActionKind) verb {
	v.kind = kind
	return v
}
