// Package modelhost serves the built-in host and two of its clients on the driver protocol.
//
// node.go connects them inside one [sim.Node], device.go converts commands to a client's inputs, and rows.go converts
// its screen to reports. serve.go runs that node as a process, and store.go makes the process durable.
package modelhost

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// Options select the host and its clients. Only Agent is required. An empty field takes the value that Bug needs,
// or else its default.
type Options struct {
	Agent string
	Bug   string
	// Client and SecondClient are the kinds of the two devices. The defaults are desktop-outbox and phone.
	Client, SecondClient string
	// Profile is the host's version. The default is current.
	Profile string
	// Quit is the host's exit mode at a quit: quit, the default, or logoff, which does not wait for the agent.
	Quit string
	// Fault is a fault of the host that is injected at its first opportunity.
	Fault string
	// Latency delays each request from a client to the host, except a subscription.
	Latency time.Duration
}

// bugOptions has the configuration of each bug that does not exist in the default one.
var bugOptions = map[bug.Switch]Options{
	bug.AbsentReadAsNull:        {Profile: "no-fields"},
	bug.OldHostFloorOff:         {Profile: "released"},
	bug.PhoneReturnsStoppedText: {Client: string(client.Phone), SecondClient: string(client.DesktopOutbox)},
	bug.PhoneResendSwallowed:    {Client: string(client.Phone), SecondClient: string(client.DesktopOutbox)},
	bug.PhoneDropsRevision:      {Profile: "no-fields"},
	bug.SharedRuntimeFile:       {Fault: host.DamageRecord},
	bug.ContinueSendsTwice:      {SecondClient: string(client.DesktopOutbox), Latency: 300 * time.Millisecond},
	bug.SenderNeverSettles:      {Client: string(client.DesktopSender)},
	bug.SenderResendsForever:    {Client: string(client.DesktopSender)},
	bug.GracefulExitReadsCrash:  {Quit: string(host.Logoff)},
	bug.FailedEndReadsCrash:     {Quit: string(host.Logoff), Fault: host.FailEndRecord},
	bug.EndRecordedLate:         {Quit: string(host.Logoff)},
	bug.DeadAgentReadsWorking:   {Fault: host.DelayCleanup},
	bug.DeadPromptAnswerable:    {Fault: host.DelayCleanup},
	bug.WorkFieldsMismerged:     {Fault: host.DelayCleanup},
}

// WithDefaults returns o with each empty field set to the value that o.Bug needs, or else to its default.
func (o Options) WithDefaults() Options {
	required := bugOptions[bug.Switch(o.Bug)]
	o.Client = cmp.Or(o.Client, required.Client, string(client.DesktopOutbox))
	o.SecondClient = cmp.Or(o.SecondClient, required.SecondClient, string(client.Phone))
	o.Profile = cmp.Or(o.Profile, required.Profile, world.Profiles[host.Current])
	o.Quit = cmp.Or(o.Quit, required.Quit, string(host.Quit))
	o.Fault, o.Latency = cmp.Or(o.Fault, required.Fault), cmp.Or(o.Latency, required.Latency)
	return o
}

func (o Options) validate() error {
	var bugNames []string
	for _, entry := range bug.All {
		bugNames = append(bugNames, string(entry.Name))
	}
	err := cmp.Or(
		validateChoice("agent", o.Agent, world.AgentNames()), validateChoice("profile", o.Profile, world.Profiles),
		validateChoice("kind of client", o.Client, world.ClientKinds), validateChoice("kind of client", o.SecondClient, world.ClientKinds),
		validateChoice("quit mode", o.Quit, []string{string(host.Quit), string(host.Logoff)}),
	)
	if o.Latency < 0 || o.Latency > timeout/2 {
		err = cmp.Or(err, fmt.Errorf("latency must be between 0 and %v, got %v", timeout/2, o.Latency))
	}
	if o.Bug != "" {
		err = cmp.Or(err, validateChoice("bug", o.Bug, bugNames))
	}
	if o.Fault != "" {
		hostFaults := slices.DeleteFunc(world.FaultNames(world.Host), func(name string) bool { return name == sim.Slow })
		err = cmp.Or(err, validateChoice("fault", o.Fault, hostFaults))
	}
	return err
}

func validateChoice(kind, value string, choices []string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q. %s", kind, value, spelling.Suggest(value, choices))
}

// timeout replaces each timeout of the host and the clients, so that a check in real time is quick.
const timeout = time.Second

func (o Options) newHostConfig() host.Config {
	config := host.DefaultConfig(world.LookupAgent(o.Agent).Agent)
	config.Profile, config.Bug, config.Paired = host.Profile(slices.Index(world.Profiles, o.Profile)), bug.Switch(o.Bug), true
	config.Timeouts = host.Timeouts{TurnOpen: timeout, Request: timeout, Grace: timeout, Exit: timeout, Settings: timeout}
	if o.Fault == host.DelayCleanup {
		config.Timeouts.Settings = time.Minute // This is also the delay of the cleanup, which then outlasts a run.
	}
	return config
}

func (o Options) newClientConfig(name, kind string) client.Config {
	config := client.DefaultConfig(name, client.Kind(kind))
	config.Bug, config.Paired = bug.Switch(o.Bug), true
	config.Timeouts = client.Timeouts{Call: timeout, PhoneHold: timeout, Sender: timeout, FirstResend: timeout / 4, LastResend: timeout}
	return config
}

// displaysCauses reports whether a client of the given kind distinguishes a quit, a crash and the agent's exit.
func (o Options) displaysCauses(kind string) bool {
	isCauseRecorded := o.Fault != host.DelayCleanup && o.Fault != host.FailEndRecord
	return isCauseRecorded && o.Profile == world.Profiles[host.Current] && !client.Kind(kind).IsPhone() && !client.Kind(kind).IsOld()
}

func (o Options) listTraits() []driver.Trait {
	traits := []driver.Trait{
		driver.Steers, driver.Queues, driver.StopPausesQueue, driver.Approvals, driver.Withdraws, driver.Rows, driver.Restarts,
		driver.Recovers, driver.Durable, driver.WithdrawsMessages, driver.Retries, driver.Links, driver.Devices,
	}
	if o.displaysCauses(o.Client) {
		traits = append(traits, driver.Causes, driver.Continues)
	}
	return traits
}
