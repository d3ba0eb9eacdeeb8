package world

import (
	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// A translator converts simulation events into the observations that the checks consume.
type translator struct {
	watched bool // render a newly connected client after every change, not only at quiescence
}

func (t translator) translate(event any, emit func(any)) {
	switch f := event.(type) {
	case sim.Received:
		switch {
		case f.Node == Host:
			translateHostReceive(f, emit)
		case LookupAgent(f.Node) != nil:
			translateAgentReceive(f.Msg, emit)
		default:
			translateClientReceive(f, emit)
		}
	case sim.Sent:
		translateSend(f, emit)
	case sim.Noted:
		t.translateNodeEvent(f, emit)
	case sim.Exited:
		switch {
		case f.Node == Host:
			emit(observe.HostExited{})
		case LookupAgent(f.Node) != nil:
			emit(observe.AgentExited{})
		default:
			emit(observe.ClientClosed{Client: f.Node})
		}
	case sim.FaultInjected:
		emit(observe.AnyFault)
		if effect := faultEffects[f.Fault]; effect != 0 {
			emit(effect)
		}
	case sim.TimeAdvanced:
		emit(observe.TimeElapsed(f))
	}
}

func translateAgentReceive(msg any, emit func(any)) {
	switch msg.(type) {
	case sim.Start:
		emit(observe.AgentSpawned{})
	case sim.Replace:
		emit(observe.AgentSpawned{PreviousAlive: true})
	case sim.Kill:
		emit(observe.KillAttempted{})
	}
}

var causeByExit = map[host.Exit]observe.Cause{
	host.Quit: observe.Quit, host.ServerStop: observe.Quit, host.Logoff: observe.Quit, host.Relaunch: observe.Quit,
	host.GraphicsFallback: observe.Quit, host.Update: observe.Update, host.UpdateWatchdog: observe.Update, host.ErrorExit: observe.Crash,
}

func translateHostReceive(f sim.Received, emit func(any)) {
	switch m := f.Msg.(type) {
	case protocol.Request:
		if r := translateRequest(f.From, m); r.Method == observe.StopTask || r.Method == observe.Answer || r.Method == observe.Rewind {
			emit(observe.RequestReceived(r))
		}
	case host.Exit:
		emit(observe.HostExiting{Cause: causeByExit[m]})
	case sim.Down:
		if LookupAgent(f.From) != nil {
			emit(observe.ExitDetected{})
		}
	}
}

func translateClientReceive(f sim.Received, emit func(any)) {
	emitPress := func(button observe.Button, turn string) {
		emit(observe.ButtonPressed{Client: f.Node, Button: button, Turn: turn})
	}
	switch m := f.Msg.(type) {
	case *protocol.Frame:
		emit(observe.FrameReceived{Client: f.Node, Snapshot: m.Kind == protocol.Snapshot})
	case protocol.Response:
		emit(observe.ReplyReceived(translateResponse(f.Node, m)))
	case sim.Up, sim.Down:
		emit(observe.LinkChanged{Client: f.Node, Up: m == sim.Up{}})
	case sim.Timer:
		emit(observe.RequestTimedOut{Client: f.Node, Op: string(m)})
	case client.Send:
		emit(observe.MessageSubmitted{Client: f.Node, Text: m.Text, FromComposer: m.FromComposer})
	case client.Type:
		emit(observe.DraftTyped{Client: f.Node, Text: m.Text, Images: m.Images})
	case client.Stop:
		emitPress(observe.Stop, "")
	case client.Cancel:
		emitPress(observe.Cancel, m.Turn)
	case client.Retry:
		emitPress(observe.Retry, "")
	case client.Continue:
		emitPress(observe.Continue, "")
	}
}

func translateSend(f sim.Sent, emit func(any)) {
	switch m := f.Msg.(type) {
	case protocol.Request:
		emit(observe.RequestSent(translateRequest(f.Node, m)))
	case protocol.Response:
		emit(observe.ReplySent(translateResponse(f.To, m)))
	case *protocol.Frame:
		emit(observe.FrameSent{Client: f.To})
	default:
		if f.Node == Host {
			LookupAgent(f.To).translateInput(m, emit)
		}
	}
}

var methods = map[protocol.Method]observe.Method{
	protocol.Subscribe: observe.Subscribe, protocol.Unsubscribe: observe.Unsubscribe, protocol.Send: observe.Send,
	protocol.Stop: observe.Interrupt, protocol.Answer: observe.Answer, protocol.StopTask: observe.StopTask,
	protocol.DeleteCard: observe.DeleteCard, protocol.Continue: observe.ContinueTurn,
	protocol.Rewind: observe.Rewind, protocol.Close: observe.Close,
}

func translateRequest(from string, r protocol.Request) observe.Request {
	return observe.Request{
		Client: from, Op: r.Op, Method: methods[r.Method], Text: r.Text, Turn: r.Turn, Target: r.Target, RequiredFeatures: observe.Feature(r.RequiredCapability()),
	}
}

func translateResponse(to string, r protocol.Response) observe.Reply {
	return observe.Reply{
		Client: to, Op: r.Op, Method: methods[r.Method], Refused: r.Refusal != "",
		Unknown: r.Refusal == protocol.OutcomeUnknown || r.Submission != nil && r.Submission.Reason == protocol.ReasonRecordMissing,
	}
}

func (t translator) translateNodeEvent(f sim.Noted, emit func(any)) {
	switch v := f.Value.(type) {
	case *screen.Screen:
		emit(observe.ScreenRendered{Client: f.Node, Screen: v})
	case agent.Event:
		if isChatEvent(v) {
			emit(v)
		}
	case host.Appended:
		translateLastEntry(v.Journal, emit)
	case host.Published:
		emit(translateLiveState(v.Live))
		if t.watched {
			emit(observe.ReferenceScreen{Screen: renderLatest(host.Chat(v))})
		}
	case host.Inspected:
		t.audit(v, emit)
	case host.StopStarted:
		emit(observe.StopStarted(translateRequest(v.Client, v.Request)))
	case host.StopDone:
		emit(observe.StopDone(v))
	case host.Rewound:
		emit(observe.Rewound{})
	case *host.Config:
		emit(observe.HostStarted{Host: describeHost(v)})
	case *client.Config:
		emit(observe.ClientLaunched{Client: f.Node, Device: observe.Device{
			Phone: v.Kind.IsPhone(), Old: v.Kind.IsOld(), Locale: v.Locale,
			Outbox: v.Kind == client.DesktopOutbox || v.Kind == client.DesktopOld,
		}})
	}
}

// isChatEvent reports whether event changes the state of the chat. A sub-agent's messages and turns belong to
// its own thread, but the host handles its prompts and tasks.
func isChatEvent(event agent.Event) bool {
	switch event.Kind {
	case agent.Received, agent.Interrupt:
		return false
	case agent.Asked, agent.Answered, agent.PromptWithdrawn, agent.TaskStarted, agent.TaskEnded:
		return true
	default:
		return event.Parent == ""
	}
}
