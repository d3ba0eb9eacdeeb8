package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// A template is a built-in scenario. Its steps are statements, in which AGENT, FAULT and the names of durations are
// placeholders. A host is given only the scenarios whose statements it can perform.
type template struct {
	name   string
	agent  string         // if set, the only agent that understands its prompts
	traits []driver.Trait // needed in addition to those of the statements
	before steps
	// If base is set, placed races against it.
	base, placed steps
	after        steps
	granularity  granularity
}

type steps = []string

const (
	say        = `desk send "say: naïve café ☕ 日本語"`
	hold       = `desk send "hold: working"`
	ask        = `desk send "ask: make test"`
	next       = `desk send "say: second"`
	holdNext   = `desk send "hold: second"`
	third      = `desk send "say: third one"`
	queue      = `desk queue "say: second"`
	queueHold  = `desk queue "hold: second"`
	queueThird = `desk queue "say: third one"`
	stop       = "desk stop"
	withdraw   = "desk delete-card"
	answer     = "desk answer"
	decline    = "desk decline"
	retry      = "desk retry"
	resume     = "desk continue"
	quit       = "host quit\nhost start"
	crash      = "host crash\nhost start"
	crashMain  = "host crash-main-process\nhost start"
	crashAll   = "host crash-all-processes\nhost start"
	exit       = "AGENT fault exit"
	release    = "AGENT release"
	pause      = "wait 1s"
	outlast    = "wait PAST_TIMEOUT"
	arm        = "AGENT fault FAULT"
	unblock    = "AGENT release FAULT"
	disconnect = "desk disconnect"
	reconnect  = "desk reconnect"
	loseReply  = "host fault lose-answer always"
	keepReply  = "host clear lose-answer"
)

var (
	turn     = steps{hold, release}
	approval = steps{ask, answer}

	steers      = []driver.Trait{driver.Steers}
	queues      = []driver.Trait{driver.Queues}
	steersQueue = []driver.Trait{driver.Steers, driver.Queues}
	approvals   = []driver.Trait{driver.Approvals}
	devices     = []driver.Trait{driver.Devices}
)

// baselineTemplate is the first scenario of every check.
var baselineTemplate = template{name: "plain", before: steps{say}}

var healthyTemplates = slices.Concat([]template{
	baselineTemplate,
	{name: "failure", before: steps{`desk send "fail: 400 no such model"`}},
	{name: "long-turn", before: steps{hold, pause, release}},
	{name: "stop", base: turn, placed: steps{stop}, granularity: everyFrame},
	{name: "steer", traits: steers, base: turn, placed: steps{next}, granularity: everyFrame},
	{name: "queue", traits: queues, base: turn, placed: steps{queue}, granularity: everyFrame},
	{name: "exit", base: turn, placed: steps{exit}, granularity: everyFrame},
	{name: "quit", base: turn, placed: steps{quit}},
	{name: "crash", base: turn, placed: steps{crash}},
	{name: "crash-all", base: turn, placed: steps{crashAll}},
	{name: "crash-main", base: turn, placed: steps{crashMain}},
	{name: "withdraw", traits: queues, base: turn, placed: steps{queue, withdraw}},
	{name: "warm-stop", before: steps{say}, base: turn, placed: steps{stop}, granularity: boundaries},
	{name: "stop-send", base: turn, placed: steps{stop, next}, granularity: boundaries},
	{name: "steer-stop", traits: steers, base: turn, placed: steps{holdNext, stop}, granularity: boundaries},
	{name: "queue-stop", traits: queues, base: turn, placed: steps{queueHold, stop}, granularity: boundaries},
	{name: "stop-stop", base: turn, placed: steps{stop, stop}},
	{name: "steer-steer", traits: steers, base: turn, placed: steps{next, third}},
	{name: "steer-queue", traits: steersQueue, base: turn, placed: steps{next, queueThird}},
	{name: "queue-steer", traits: steersQueue, base: turn, placed: steps{queue, third}},
	{name: "queue-queue", traits: queues, base: turn, placed: steps{queue, queueThird}},
	{name: "queue-queue-stop", traits: queues, before: steps{hold, queueHold, queueThird}, base: steps{release}, placed: steps{stop}},
	{name: "queue-queue-withdraw", traits: queues, before: steps{hold, queue, queueThird}, base: steps{release}, placed: steps{withdraw}},
	{name: "withdraw-stop", traits: queues, base: turn, placed: steps{queue, withdraw, stop}},
	{name: "stop-timer", before: steps{hold, stop, "wait BEFORE_TIMEOUT", holdNext, "wait ACROSS_TIMEOUT", release}},

	{name: "allow", before: approval},
	{name: "decline", before: steps{ask, decline}},
	{name: "slow-answer", before: steps{ask, outlast, answer}},
	{name: "ask-stop", base: approval, placed: steps{stop}, granularity: boundaries},
	{name: "decline-stop", before: steps{ask}, base: steps{decline}, placed: steps{stop}},
	{name: "ask-steer", traits: slices.Concat(approvals, steers), before: steps{ask, next}},
	{name: "ask-steer-stop", traits: slices.Concat(approvals, steers), before: steps{ask, next, stop}},
	{name: "ask-queue-decline", traits: queues, before: steps{ask, queue, decline}},
	{name: "ask-exit", traits: approvals, before: steps{ask, exit}},
	{name: "ask-quit", traits: approvals, before: steps{ask, quit}},
	{name: "ask-crash", traits: approvals, before: steps{ask, crash}},
	{name: "background", before: steps{`desk send "background: make watch"`, answer, "AGENT release tasks"}},

	{name: "two-approvals", agent: "codex", before: steps{`desk send "ask: touch first ++ ask: touch second"`, answer, decline}},
	{name: "two-approvals", agent: "claude", before: steps{`desk send "read: first.txt ++ read: second.txt"`, answer, decline}},
	{name: "subagent", before: steps{`desk send "delegate: say: from the sub-agent ;; say: from the parent"`}},
	{name: "subagent-stop", before: steps{`desk send "spawn: hold: from the sub-agent ;; hold: from the parent"`}, base: steps{stop}, placed: steps{next}},
	{name: "model-retry-stop", agent: "claude", base: steps{`desk send "cut: interrupted stream ;; hold: second attempt"`, release}, placed: steps{stop}},
	{name: "compaction-stop", base: steps{`desk send "full: ;; run: echo hello ;; hold: after compaction"`, release}, placed: steps{stop}},

	{name: "restart", before: steps{say, quit}},
	{name: "restart-unused", before: steps{quit, say}},
	{name: "restart-mid-turn", before: steps{say, hold, quit, next}},
	{name: "quit-crash", before: steps{hold, quit, next, crash}},
	{name: "crash-quit", before: steps{hold, crashAll, next, quit}},
	{name: "exit-send", before: steps{say, hold, exit, next}},
	{name: "quit-continue", before: steps{hold, quit}, base: steps{resume}, placed: steps{resume}},
	{name: "steer-quit-continue", traits: steers, before: steps{hold, holdNext, quit, resume}},
	{name: "device-continue", traits: devices, before: steps{hold, quit, pause, resume, "phone continue"}},
	{name: "restart-crash", before: steps{say, quit, hold, crashAll}},
	{name: "crash-continue", before: steps{hold, crashAll, resume}},
	{name: "exit-continue", before: steps{hold, exit, resume}},
	{name: "exit-retry", base: turn, placed: steps{exit}, after: steps{retry}},
	{name: "crash-retry", base: turn, placed: steps{crashAll}, after: steps{retry}},

	{name: "offline-turn", before: steps{hold, disconnect, release, reconnect}},
	{name: "lost-send", before: steps{loseReply, say, outlast, keepReply, next}},
	{name: "lost-send-retry", before: steps{loseReply, say, outlast, keepReply, retry}},
	{name: "offline-send", before: steps{disconnect, say, outlast, reconnect, next}},
	{name: "offline-stop-stop", before: steps{disconnect, say, stop, next, stop, reconnect}},
	{name: "lost-send-stop", before: steps{loseReply}, base: steps{hold}, placed: steps{stop}, after: steps{outlast}},
	{name: "offline-steer-stop", traits: steers, before: steps{disconnect, hold, holdNext}, base: steps{reconnect}, placed: steps{stop}, granularity: boundaries},
	{name: "device-stop", traits: devices, base: turn, placed: steps{"phone stop"}},
	{name: "device-send", traits: devices, base: turn, placed: steps{`phone send "say: second"`}},
	{name: "device-send-stop", traits: devices, base: steps{`phone send "hold: working"`, release}, placed: steps{"phone stop", `phone send "say: second"`}},
}, crossActions())

// crossActions races each action of the user with each interruption of the host, the agent or the link.
func crossActions() (templates []template) {
	actions := []template{
		{name: "stop", placed: steps{stop}},
		{name: "steer", traits: steers, placed: steps{next}},
		{name: "queue", traits: queues, placed: steps{queue}},
		{name: "withdraw", traits: queues, placed: steps{queue, withdraw}},
	}
	for _, action := range actions {
		add := func(name string, placed ...steps) {
			templates = append(templates, template{name: name, traits: action.traits, base: turn, placed: slices.Concat(placed...)})
		}
		add(action.name+"-quit", action.placed, steps{quit})
		add(action.name+"-crash", action.placed, steps{crashAll})
		add(action.name+"-exit", action.placed, steps{exit})
		add("lost-"+action.name, steps{loseReply}, action.placed)
		add(action.name+"-offline", action.placed, steps{disconnect})
	}
	for name, interruption := range map[string]string{"quit": quit, "crash": crashAll} {
		templates = append(templates, template{name: "exit-" + name, before: steps{hold, exit, interruption}})
	}
	slices.SortFunc(templates, func(a, b template) int { return cmp.Compare(a.name, b.name) })
	return templates
}

var (
	plainTurn      = template{before: steps{arm, say, unblock}}
	stoppedTurn    = template{name: "stop", before: steps{arm, hold, stop}}
	stoppedQueue   = template{name: "queue", traits: queues, before: steps{hold, arm, queueHold, stop}}
	openApproval   = template{traits: approvals, before: steps{arm, ask}}
	steeredTurn    = template{traits: steers, before: steps{hold, arm, next}}
	resumedSession = template{before: steps{say, arm, exit, next, `desk send "say: third"`}}
	reopenedChat   = template{name: "restart", before: steps{say, arm, quit, next}}
	lateStart      = template{name: "timeout", before: steps{arm, say, outlast, unblock}}
	lateSteer      = template{name: "timeout", traits: steers, before: steps{hold, arm, next, outlast, unblock}}
)

// faultTemplates has the scenarios in which each fault can be injected. The default is plainTurn and stoppedTurn.
var faultTemplates = map[string][]template{
	language.ExitFault:     nil,
	"fail-start":           {resumedSession},
	"slow-start":           nil, // The agent is held at each frame of its start anyway.
	"delay-start-response": {stoppedTurn, lateStart},
	"drop-start-response":  {stoppedTurn, lateStart},
	"delay-steer-response": {lateSteer},
	"drop-steer-response":  {lateSteer},
	"delay-turn-started": {
		{before: steps{arm, say, pause, unblock}}, {name: "stop", before: steps{arm, hold, stop, pause}},
		{name: "device-stop", traits: devices, before: steps{arm, hold, "phone stop", pause}},
		{name: "steer-stop", traits: steers, before: steps{say, arm}, base: steps{hold}, placed: steps{next, stop}, after: steps{outlast}, granularity: boundaries},
		{
			name: "late-steer-stop", traits: steers, before: steps{arm, hold, next, outlast},
			base: steps{unblock}, placed: steps{"AGENT fault withhold-echo", stop}, granularity: boundaries,
		},
	},
	"events-before-response": {
		plainTurn, {name: "stop", before: steps{arm}, base: turn, placed: steps{stop}, granularity: boundaries}, {name: "ask", before: steps{arm, ask, answer}},
	},
	"refuse-then-complete": {{name: "steer", traits: steers, before: steps{arm, hold}, base: steps{release}, placed: steps{next}, granularity: boundaries}},
	"withhold-echo": {
		stoppedTurn, {name: "steer", traits: steers, before: steps{hold, arm, next, stop}},
		{name: "exit", traits: steers, before: steps{hold, arm, next, exit, third}},
		{name: "steer-stop", traits: steers, before: steps{arm}, base: steps{hold}, placed: steps{holdNext, stop}, granularity: boundaries},
		{name: "lost-resend", before: steps{arm, loseReply, hold, outlast, keepReply}, base: steps{release}, placed: steps{stop, hold}},
	},
	"steer-dropped-on-interrupt": {{traits: steers, before: steps{hold, arm, next, stop}}},
	"stall-echo":                 {plainTurn, {name: "stop", before: steps{arm, hold, stop, outlast}}},
	"steer-after-end":            {steeredTurn},
	"steer-id-mismatch":          {steeredTurn},
	"delay-echo":                 {steeredTurn},
	"interrupt-id-mismatch":      {{before: steps{hold, arm, stop}}},
	"phantom-turn-id":            {stoppedQueue},
	"queue-survives-interrupt":   {stoppedQueue},
	"late-abort-result":          {{before: steps{hold, arm, stop, next}}},
	"fold-mid-turn-message":      {{traits: queues, before: steps{arm, ask, answer, next}}},
	"foreign-result-first": {
		{before: steps{say, arm}, base: turn, placed: steps{stop}, granularity: boundaries}, {name: "send", before: steps{say, arm, hold, release}},
	},
	"begin-turn":                 {{name: "send", before: steps{say}, base: steps{arm}, placed: steps{holdNext}, granularity: boundaries}},
	"work-after-result":          {{traits: approvals, before: steps{arm, say}}},
	"child-thread-events":        {{before: steps{arm, hold, release}}, stoppedTurn},
	"retryable-error":            {{before: steps{arm, hold, release}}, {name: "stop", before: steps{arm}, base: turn, placed: steps{stop}}},
	"withdraw-approval":          {openApproval},
	"exit-with-approval-pending": {openApproval},
	"ignore-task-stop":           nil,
	"resume-unknown-session":     {resumedSession, reopenedChat},
	"resume-no-rollout":          nil, // It happens unprompted, in restart-unused and after an early exit.
	"interrupt-error-result":     nil, // The agent always behaves like this and the next.
	"ignore-malformed-control":   nil,
	"writer-lock-held":           {reopenedChat},
	"outlive-host":               {reopenedChat},
	"linger-after-signal":        {{before: steps{arm, say, quit, hold}}},
}

func init() {
	for fault := range strings.FieldsSeq(`slow-abort interrupt-refused-early close-stdin refuse-interrupt ignore-interrupt
		fail-interrupt interrupt-unanswered silent-after-interrupt`) {
		faultTemplates[fault] = []template{stoppedTurn}
	}
	for fault := range strings.FieldsSeq(`item-after-turn-end exit-mid-turn exit-after-last-frame exit-pipe-held huge-line
		unicode-line-separators split-writes stderr-flood stdout-noise unfamiliar-event unfamiliar-server-request api-error-as-success`) {
		faultTemplates[fault] = []template{plainTurn}
	}
}

// defaultDefects are the defects of an agent that every check injects. Under them a host need only stay truthful,
// and work again afterwards.
var defaultDefects = strings.Fields(`refuse-interrupt ignore-interrupt fail-interrupt silent-after-interrupt withhold-echo
	drop-start-response drop-steer-response queue-survives-interrupt`)

// listBuiltinScenarios returns the scenarios that a host with capabilities can perform, under each of faults.
func listBuiltinScenarios(agentName string, faults []agent.Fault, capabilities external.Capabilities) (scenarios []*scenario) {
	add := func(t template, fault string) {
		if s := t.compile(agentName, fault, capabilities); s != nil && s.validate(capabilities) == nil {
			scenarios = append(scenarios, s)
		}
	}
	for _, t := range healthyTemplates {
		if t.agent == "" || t.agent == agentName {
			add(t, "")
		}
	}
	for _, fault := range faults {
		templates, isListed := faultTemplates[fault.Name]
		if !isListed {
			templates = []template{plainTurn, stoppedTurn}
		}
		for _, t := range templates {
			t.name = strings.TrimSuffix(fault.Name+"+"+t.name, "+")
			add(t, fault.Name)
		}
	}
	return scenarios
}

// compile returns nil if the host lacks one of t.traits, or t depends on a timeout that the host does not declare.
func (t template) compile(agentName, fault string, capabilities external.Capabilities) *scenario {
	isUndeclared := func(trait driver.Trait) bool { return !capabilities.Has(trait) }
	source := t.formatSource()
	if slices.ContainsFunc(t.traits, isUndeclared) || capabilities.Timeout == 0 && strings.Contains(source, "ACROSS_TIMEOUT") {
		return nil
	}
	timeout, minTimeout := capabilities.Timeout, capabilities.MinTimeout()
	placeholders := strings.NewReplacer(
		"AGENT", agentName, "FAULT", fault, "PAST_TIMEOUT", (timeout + time.Second).String(),
		// A timer that starts before the first wait expires during the second, which is too short for a new one.
		"BEFORE_TIMEOUT", (timeout - minTimeout/3).String(), "ACROSS_TIMEOUT", (minTimeout * 2 / 3).String(),
	)
	compile := func(source string) *language.Program {
		program, err := language.Compile(t.name, strings.NewReader(placeholders.Replace(source)))
		if err != nil {
			panic(err)
		}
		return program
	}
	s := &scenario{name: t.name, program: compile(source), granularity: t.granularity}
	if s.searchProgram = s.program; t.base == nil && !strings.Contains(source, "\nwait ") {
		// In a race of one thread, a search places each step at every point.
		s.searchProgram = compile(template{base: t.before}.formatSource())
	}
	return s
}

func (t template) formatSource() string {
	formatSteps := func(steps steps, indent string) (text string) {
		for _, step := range steps {
			text += indent + strings.ReplaceAll(step, "\n", "\n"+indent) + "\n"
		}
		return text
	}
	body := formatSteps(t.before, "")
	switch {
	case t.placed != nil:
		body += "race\n" + formatSteps(t.base, "  ") + "meanwhile\n" + formatSteps(t.placed, "  ") + "end\n"
	case t.base != nil:
		body += "race\n" + formatSteps(t.base, "  ") + "end\n"
	}
	body += formatSteps(t.after, "")
	header := "agent AGENT\n"
	if strings.Contains(body, "phone ") {
		header += "client desk desktop-sender\nclient phone phone\n"
	}
	if strings.Contains(body, loseReply) {
		header += "set paired\n"
	}
	return header + "\n" + body
}
