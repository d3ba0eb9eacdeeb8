package compatibility_test

import (
	"context"
	"io"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/fakeclaude"
	claudewire "github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

// This file compiles only while each documented name exists and has a compatible type.

// Package scenarios.
var (
	_ func(*testing.T, string, scenarios.Options)                             = scenarios.Test
	_ func(testing.TB, *scenarios.Story, scenarios.Options) scenarios.Result  = scenarios.TestRun
	_ func(testing.TB, *scenarios.Story, scenarios.Options) *scenarios.Report = scenarios.TestSweep
	_ func(string, string) *scenarios.Story                                   = scenarios.NewStory
	_                                                                         = scenarios.Options{Out: ""}

	_ = []func(scenarios.Agent, string){
		scenarios.Agent.Clear, scenarios.Agent.May,
	}
	_ func(scenarios.Agent, int) = scenarios.Agent.ExpectLaunches
	_                            = []func(scenarios.Client){
		scenarios.Client.Answer, scenarios.Client.Attach, scenarios.Client.Cancel, scenarios.Client.Close,
		scenarios.Client.Compact, scenarios.Client.Continue, scenarios.Client.Decline, scenarios.Client.DeleteCard,
		scenarios.Client.Disconnect, scenarios.Client.Hide, scenarios.Client.LoadOlder, scenarios.Client.Reconnect,
		scenarios.Client.Relaunch, scenarios.Client.ResumeChats, scenarios.Client.ResumeQueue, scenarios.Client.Retry,
		scenarios.Client.Rewind, scenarios.Client.SendNow, scenarios.Client.Show, scenarios.Client.Stop,
		scenarios.Client.StopTask, scenarios.Client.StopTasks, scenarios.Client.StopTurn, scenarios.Client.Submit,
		scenarios.Client.Upgrade,
	}
	_ = []func(scenarios.Client, string){
		scenarios.Client.ExpectLacks, scenarios.Client.ExpectShows, scenarios.Client.FindLacks, scenarios.Client.FindShows,
		scenarios.Client.Queue, scenarios.Client.Send, scenarios.Client.Type,
	}
	_ = []func(scenarios.Client, ...string){
		scenarios.Client.ExpectCollapsedScreen, scenarios.Client.ExpectScreen, scenarios.Client.FindScreen,
	}
	_ func(scenarios.Client, int) = scenarios.Client.ExpectHolds
	_                             = []func(scenarios.Host){
		scenarios.Host.Crash, scenarios.Host.Evict, scenarios.Host.Exit, scenarios.Host.Quit,
		scenarios.Host.Start, scenarios.Host.Twin, scenarios.Host.Update, scenarios.Host.Upgrade,
	}
	_ = []func(scenarios.Host, string){
		scenarios.Host.Clear, scenarios.Host.May,
	}
	_ func(*scenarios.Story) scenarios.Agent                  = (*scenarios.Story).Agent
	_ func(*scenarios.Story) scenarios.Host                   = (*scenarios.Story).Host
	_ func(*scenarios.Story, string, string) scenarios.Client = (*scenarios.Story).Client
	_                                                         = []func(*scenarios.Story, string, string){
		(*scenarios.Story).Deliver, (*scenarios.Story).Drop, (*scenarios.Story).Hold,
		(*scenarios.Story).Release,
	}
	_ = []func(*scenarios.Story, string){
		(*scenarios.Story).ExpectReached, (*scenarios.Story).ExpectUnavailable, (*scenarios.Story).Set,
	}
	_ func(*scenarios.Story, int)           = (*scenarios.Story).ExpectLimit
	_ func(*scenarios.Story)                = (*scenarios.Story).Heal
	_ func(*scenarios.Story, func())        = (*scenarios.Story).Order
	_ func(*scenarios.Story, ...func())     = (*scenarios.Story).Race
	_ func(*scenarios.Story, time.Duration) = (*scenarios.Story).Wait
)

// The statements that take a keyword accept it as a string literal.
var _ = func(story *scenarios.Story) {
	story.Agent().ExpectIs("running")
	story.Agent().ExpectRecorded("say: one", "once")
	story.Agent().Fault("withhold-echo")
	story.Agent().Fault("withhold-echo", "always")
	story.Agent().Release()
	story.Agent().Release("withhold-echo")
	story.Host().Fault("slow")
	story.Host().Fault("slow", "always")
	story.ExpectMessage("say: one", "in-doubt")
}

// Package faketest.
var (
	_ = func(t *testing.T) *faketest.Fake {
		t.Helper()
		return faketest.New(t, fakecodex.Program)
	}
	_ = func() { faketest.Main(fakecodex.Program, fakeclaude.Program) }
	_ = faketest.When{Before: "", After: "", Text: "", Nth: 1, Turn: 1, Launch: 1, Times: 1}
	_ = faketest.Point{Name: ""}

	_ interface {
		io.ReadWriteCloser
		Stderr() io.Reader
		Signal(signal os.Signal)
		Kill()
		Wait() int
	} = faketest.Process(nil)

	_ = []func(*faketest.Fake, string){
		(*faketest.Fake).Clear, (*faketest.Fake).Release, (*faketest.Fake).Signal, (*faketest.Fake).Version,
	}
	_ = []func(*faketest.Fake, string, faketest.When){
		(*faketest.Fake).Fault, (*faketest.Fake).Inject,
	}
	_ func(*faketest.Fake, string, string, faketest.When) = (*faketest.Fake).FaultWith
	_ func(*faketest.Fake, faketest.When)                 = (*faketest.Fake).Hold
	_                                                     = []func(*faketest.Fake){
		(*faketest.Fake).Kill, (*faketest.Fake).OnPath,
	}
	_ = []func(*faketest.Fake) string{
		(*faketest.Fake).Path, (*faketest.Fake).Step,
	}
	_ func(*faketest.Fake, ...string) faketest.Process    = (*faketest.Fake).Launch
	_ func(*faketest.Fake) []faketest.Entry               = (*faketest.Fake).Record
	_ func(*faketest.Fake) []string                       = (*faketest.Fake).Recorded
	_ func(*faketest.Fake, string, string)                = (*faketest.Fake).Rule
	_ func(*faketest.Fake, faketest.Point) faketest.Entry = (*faketest.Fake).Wait
)

// Packages hostcheck and driver.
var (
	_ = func(t *testing.T, drive func(hostcheck.Env, <-chan driver.Command)) {
		t.Helper()
		hostcheck.TestHost(t, drive, hostcheck.Options{})
	}
	_ func(testing.TB, sim.Node, hostcheck.Options) = hostcheck.TestNode
	_                                               = func(env hostcheck.Env) (clock.Clock, func(...string) faketest.Process, func(driver.Report)) {
		return env.Clock, env.Launch, env.Report
	}
	_ = hostcheck.Options{
		Agent: "", Faults: []string{}, Match: new(regexp.Regexp), Deep: true,
		Files: []string{}, Accept: "", Out: "", Trace: io.Discard,
	}

	_ = driver.Command{Op: driver.Send, ID: "", Text: "", Allow: true}.String
	_ = driver.Report{
		Event: driver.End, ID: "", Outcome: driver.Completed, Text: "", Working: true, Traits: []driver.Trait{},
		Rows: []driver.Row{{Role: driver.User, Text: "", Running: true}}, TimeoutMS: int64(1),
	}
	_ = []driver.Event{driver.Ready, driver.End, driver.Text, driver.Ask, driver.Unask, driver.State, driver.Show}
	_ = []driver.Op{driver.Send, driver.Steer, driver.Stop, driver.Answer, driver.Restart}
	_ = []driver.Outcome{driver.Completed, driver.Stopped, driver.Failed, driver.Joined, driver.Undelivered}
	_ = []driver.Role{driver.User, driver.Agent, driver.Tool}
	_ = []driver.Trait{
		driver.Steers, driver.Queues, driver.StopClearsQueue, driver.StopKeepsQueue, driver.Approvals,
		driver.Withdraws, driver.Rows, driver.Restarts, driver.Recovers, driver.KeepsProcess,
	}
)

type minimalNode struct{ sim.Frozen }

func (*minimalNode) Handle(*sim.Context, any) {}

// Package sim.
var (
	_ sim.Node                                                    = new(minimalNode)
	_ func(context.Context, sim.World, sim.Options) sim.Result    = sim.Search
	_ func(context.Context, sim.World, uint64, int) sim.Result    = sim.Sample
	_ func(context.Context, sim.World, *sim.Failure) *sim.Failure = sim.Shrink
	_ func(sim.World, []sim.Step) (*sim.Failure, []sim.Step)      = sim.Replay
	_ func(sim.World, func(any)) *sim.Run                         = sim.NewRun
	_                                                             = []any{sim.Start{Args: nil}, sim.Down{Code: 1}, sim.Timer("")}

	_ = []func(*sim.Context, string, any){
		(*sim.Context).Send, (*sim.Context).Spawn,
	}
	_ func(*sim.Context, sim.Timer, time.Duration) = (*sim.Context).After
	_ func(*sim.Context, sim.Timer)                = (*sim.Context).Cancel
	_ func(*sim.Context, string)                   = (*sim.Context).Kill
	_ func(*sim.Context, any)                      = (*sim.Context).Note
	_ func(*sim.Context, string, string, ...any)   = (*sim.Context).Fail
	_ func(*sim.Context, string) bool              = (*sim.Context).Fault
	_ func(*sim.Context, ...string) int            = (*sim.Context).Choose
	_ func(*sim.Context) time.Duration             = (*sim.Context).Elapsed
)

// The fakes and their wire packages.
var (
	_ sim.Node = fakecodex.New(fakecodex.Config{})
	_ sim.Node = fakeclaude.New(fakeclaude.Config{Fine: true})
	_          = [][]string{fakecodex.Races, fakeclaude.Races}
	_          = []any{claudewire.Burst{}, claudewire.Launch{}}

	_ = func(request wire.Request) wire.Burst {
		return []wire.Frame{
			wire.Request{ID: wire.StringID(""), Params: request.Params},
			request.Refuse(wire.MethodNotFound, ""),
			wire.Answer{ID: request.ID, To: "", Result: wire.TurnResult{Turn: wire.Turn{}}},
			wire.TurnStarted{Thread: "", Turn: wire.Turn{}},
			wire.TurnCompleted{Thread: "", Turn: wire.Turn{}},
			wire.ItemStarted{Thread: "", Turn: "", Item: wire.Item{}},
		}
	}
	_ = []wire.Params{
		wire.Initialize{Client: "", Version: "", Experimental: true, OptOut: []string{}},
		wire.ThreadStart{Overrides: wire.Overrides{}, Ephemeral: true},
		wire.TurnStart{Thread: "", Input: wire.Input{Text: "", Parts: ""}, ClientID: "", Overrides: wire.Overrides{}, OutputSchema: ""},
		wire.TurnInterrupt{Thread: "", Turn: ""},
	}
	_ = wire.Session{
		Thread: wire.Thread{ID: ""}, ApprovalPolicy: "", Reviewer: "", Sandbox: "", Tier: "", Effort: "",
		Permissions: "", Mode: "", FirstPage: "", Cursors: wire.Cursors{},
	}
	_ = wire.Turn{
		ID: "", Status: wire.Completed, Items: []wire.Item{}, View: wire.Turn{}.View, Error: &wire.TurnError{},
		StartedAt: 1, CompletedAt: 1, DurationMs: 1,
	}
	_ = []wire.Status{wire.Completed, wire.Interrupted, wire.Failed}
)

// Names that the rules cite.
var (
	_        = []any{host.Timeouts{}, client.Timeouts{}}
	_ string = protocol.SitsOnCut(nil, nil, "")
	_        = protocol.Submission{Sequence: 1, AnsweredIn: &protocol.AnsweredIn{}}
)
