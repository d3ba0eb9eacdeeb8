package modelhost

import (
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// An app is the host and its two clients, as one [sim.Durable] node. Without latency, their messages to each other are
// delivered within the step that sends them. Their timers have the names "OWNER/NAME".
type app struct {
	options      Options
	host         sim.Durable
	devices      [2]device
	bindings     []binding
	delayed      []delivery  // requests that wait for latencyTimer
	pendingFault string      // options.Fault, until it is injected
	timers       []sim.Timer // the running ones, sorted
	// isRestarting is true if the host's exit is followed by a start, instead of the app's exit.
	isRestarting bool

	ctx   *sim.Context `sim:"-"` // ctx and queue are valid for one call of Handle
	queue []delivery   `sim:"-"`
}

// A delivery is a message to the host or to a client.
type delivery struct {
	from, to string
	msg      any
}

const latencyTimer sim.Timer = "latency"

// quitRequest is the input that makes an app quit.
type quitRequest struct{}

// NewNode returns the host and its clients as a node that package hostcheck can search.
func NewNode(options Options) (sim.Durable, error) {
	options = options.WithDefaults()
	if err := options.validate(); err != nil {
		return nil, err
	}
	return &app{options: options, pendingFault: options.Fault, host: host.New(options.newHostConfig()), devices: [2]device{
		newDevice(options, "desk", "", options.Client), newDevice(options, "phone", driver.SecondDevice, options.SecondClient),
	}}, nil
}

// Crash implements [sim.Durable].
func (a *app) Crash() sim.Node {
	return &app{
		options: a.options, host: a.host.Crash().(sim.Durable), bindings: a.bindings, pendingFault: a.pendingFault,
		devices: [2]device{a.devices[0].relaunch(), a.devices[1].relaunch()},
	}
}

// Handle implements [sim.Node].
func (a *app) Handle(ctx *sim.Context, msg any) {
	a.ctx = ctx
	switch m := msg.(type) {
	case sim.Start:
		a.startAll()
	case quitRequest:
		a.isRestarting = false
		a.stepHost("", host.Exit(a.options.Quit))
	case driver.Command:
		a.executeCommand(m)
	case sim.Timer:
		a.forgetTimer(m)
		if owner, name, hasOwner := strings.Cut(string(m), "/"); hasOwner {
			a.enqueue("", owner, sim.Timer(name))
		} else {
			a.queue, a.delayed = a.delayed, nil
		}
	default:
		a.stepHost(ctx.From(), msg)
	}
	a.deliverMessages()
	for i := range a.devices {
		a.pressPendingButtons(&a.devices[i])
		a.deliverMessages()
	}
	for i := range a.devices {
		a.reportChanges(&a.devices[i])
	}
	a.ctx, a.queue = nil, nil
}

func (a *app) startAll() {
	a.ctx.Note(driver.Report{Event: driver.Ready, Traits: a.options.listTraits(), TimeoutMS: timeout.Milliseconds()})
	a.enqueue("", world.Host, sim.Start{})
	for i := range a.devices {
		a.enqueue("", a.devices[i].name, sim.Start{})
		a.setLinkState(&a.devices[i], driver.LinkUp)
	}
}

func (a *app) enqueue(from, to string, msg any) {
	a.queue = append(a.queue, delivery{from: from, to: to, msg: msg})
}

func (a *app) findDevice(name string) *device {
	return &a.devices[slices.IndexFunc(a.devices[:], func(d device) bool { return d.name == name })]
}

func (a *app) deliverMessages() {
	for len(a.queue) > 0 {
		next := a.queue[0]
		a.queue = a.queue[1:]
		if next.to == world.Host {
			a.stepHost(next.from, next.msg)
		} else {
			a.stepClient(a.findDevice(next.to), next.from, next.msg)
		}
	}
}

func (a *app) stepHost(from string, msg any) { a.stepNode(world.Host, a.host, from, msg) }

func (a *app) stepClient(d *device, from string, msg any) (isAccepted bool) {
	return a.stepNode(d.name, d.client, from, msg)
}

// stepNode passes msg to the node called name, and applies its effects. It reports false if the node declines msg.
func (a *app) stepNode(name string, node sim.Node, from string, msg any) (isAccepted bool) {
	for _, effect := range sim.Apply(node, environment{pendingFault: &a.pendingFault, elapsed: a.ctx.Elapsed()}, from, msg) {
		timer := sim.Timer(name + "/" + effect.Name)
		switch effect.Kind {
		case sim.EffectSend:
			a.routeMessage(delivery{from: name, to: effect.Name, msg: effect.Value})
		case sim.EffectAfter:
			a.startTimer(timer, effect.Delay)
		case sim.EffectCancel:
			a.forgetTimer(timer)
			a.ctx.Cancel(timer)
		case sim.EffectSpawn:
			a.ctx.Spawn(effect.Name, effect.Value)
		case sim.EffectKill:
			a.ctx.Kill(effect.Name)
		case sim.EffectExit:
			a.handleHostExit(effect.Value.(int))
		case sim.EffectFail:
			a.ctx.Fail(effect.Name, "%s", effect.Value)
		case sim.EffectDecline:
			return false
		case sim.EffectNote, sim.EffectMark: // These expose the model's internals, which a driver does not report.
		}
	}
	return true
}

func (a *app) startTimer(timer sim.Timer, delay time.Duration) {
	if index, isRunning := slices.BinarySearch(a.timers, timer); !isRunning {
		a.timers = slices.Insert(a.timers, index, timer)
	}
	a.ctx.After(timer, delay)
}

func (a *app) forgetTimer(timer sim.Timer) {
	a.timers = slices.DeleteFunc(a.timers, func(other sim.Timer) bool { return other == timer })
}

func (a *app) routeMessage(message delivery) {
	if message.to == a.options.Agent {
		a.ctx.Send(message.to, message.msg)
		return
	}
	clientName := message.to
	if clientName == world.Host {
		clientName = message.from
	}
	request, isRequest := message.msg.(protocol.Request)
	_, isResponse := message.msg.(protocol.Response)
	switch link := a.findDevice(clientName).link; {
	case link == driver.LinkDown, link == driver.LinkDropsResponses && isResponse:
	case isRequest && request.Method != protocol.Subscribe && a.options.Latency > 0:
		if len(a.delayed) == 0 {
			a.startTimer(latencyTimer, a.options.Latency)
		}
		a.delayed = append(a.delayed, message)
	default:
		a.queue = append(a.queue, message)
	}
}

func (a *app) setLinkState(d *device, state driver.LinkState) {
	wasDown := d.link == driver.LinkDown
	d.link = state
	switch isDown := state == driver.LinkDown; {
	case isDown && !wasDown:
		a.delayed = slices.DeleteFunc(a.delayed, func(request delivery) bool { return request.from == d.name })
		a.enqueue(d.name, world.Host, sim.Down{})
		a.enqueue(world.Host, d.name, sim.Down{})
	case wasDown && !isDown:
		a.enqueue(world.Host, d.name, sim.Up{})
	}
}

func (a *app) handleHostExit(code int) {
	if !a.isRestarting {
		a.queue = nil
		a.ctx.Exit(code)
		return
	}
	ctx := a.ctx
	for _, timer := range a.timers {
		ctx.Cancel(timer)
	}
	*a = *a.Crash().(*app)
	a.ctx = ctx
	a.startAll()
}

// An environment is a [sim.Env] that injects at most one fault, once.
type environment struct {
	pendingFault *string
	elapsed      time.Duration
}

func (e environment) Fault(name string) bool {
	if e.pendingFault == nil || *e.pendingFault != name {
		return false
	}
	*e.pendingFault = ""
	return true
}

func (environment) Choose(...string) int     { return 0 }
func (e environment) Elapsed() time.Duration { return e.elapsed }
