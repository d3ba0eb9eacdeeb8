package transcript

import (
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// appName is the name of the simulated product.
const appName = "Orca"

// StopRowText maps each desktop locale to the text of the stop row (PLACE-16).
var StopRowText = map[string]string{
	"en": "Stopped before the agent started",
	"es": "Detenido antes de que el agente empezara",
	"fr": "Arrêté avant le démarrage de l’agent",
	"ja": "エージェントの開始前に停止しました",
	"ko": "에이전트가 시작하기 전에 중지됨",
	"zh": "已在智能体开始前停止",
}

func (d *renderer) getStopRowText() string {
	if d.Bug == bug.LocaleLosesStopRow && d.Locale == "es" {
		return StopRowText["en"]
	}
	if text := StopRowText[d.Locale]; text != "" && !d.Phone {
		return text
	}
	return StopRowText["en"]
}

var causeTemplates = map[protocol.Cause]string{
	protocol.Quit:   appName + " on {machine} was closed while this response was in progress.",
	protocol.Update: appName + " on {machine} restarted for an update while this response was in progress.",
	protocol.Crash:  appName + " on {machine} stopped unexpectedly while this response was in progress.",
}

var rejectionTemplates = map[protocol.Rejection]string{
	protocol.Cancelled:        "Taken back before the agent began.",
	protocol.HostRestarted:    "Not sent: " + appName + " restarted.",
	protocol.ChatClosed:       "Not sent: the chat was closed.",
	protocol.ProviderExited:   "Not sent: {agent} exited.",
	protocol.StartFailed:      "Not sent: {agent} failed to start.",
	protocol.ProviderRejected: "Not sent: {agent} refused it.",
	protocol.WriteFailed:      "Not sent: writing to {agent} failed.",
	protocol.CommandRefused:   "Command refused.",
}

// FormatRejection returns the display text for a rejection of the given kind (DATA-7).
func FormatRejection(kind protocol.Rejection, host *protocol.Hello) string {
	return expandTemplate(rejectionTemplates[kind], host)
}

// FormatRefusal returns the display text for refusal.
func FormatRefusal(refusal protocol.Refusal, host *protocol.Hello) string {
	if refusal == protocol.PromptOwnerEnded {
		return expandTemplate("{agent} has stopped, so your answer was not sent. Send a message to continue.", host) // WORK-4
	}
	return "The host refused it (" + string(refusal) + ")."
}

func expandTemplate(template string, host *protocol.Hello) string {
	if host == nil {
		host = &protocol.Hello{Agent: "The agent"}
	}
	return strings.Replace(strings.Replace(template, "{agent}", host.Agent, 1), "{machine}", host.Machine, 1)
}

func formatHeader(t *protocol.Turn, now int64) string {
	prefix, endTime := "Worked for ", t.CompletedAt
	switch {
	case t.State == protocol.Running:
		prefix, endTime = "Working for ", now
	case t.State == protocol.Interrupted:
		prefix = "Interrupted after "
	case t.Outcome == protocol.Failure:
		prefix = "Failed after "
	}
	seconds := 0
	if t.StartedAt != 0 {
		seconds = int(max(endTime-t.StartedAt+500, 0) / 1000)
	}
	if seconds >= 60 {
		prefix += strconv.Itoa(seconds/60) + "m "
	}
	return prefix + strconv.Itoa(seconds%60) + "s"
}
