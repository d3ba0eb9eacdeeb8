package matrix

import (
	"fmt"
	"slices"
	"strings"
)

func (p cellSpec) buildCell() Cell {
	first, faults := "send", []string{"none"}
	if p.promptPrefix != "say" {
		first = p.promptPrefix
	}
	for i, f := range p.faults {
		faults = append(faults[:i], f.name)
	}
	actionList, fault := strings.Join(append([]string{first}, p.actions...), ","), strings.Join(faults, ",")
	return Cell{
		Name: strings.Join([]string{p.agent, p.client, p.profile, actionList, fault}, "/"),
		Axes: map[string]string{"agent": p.agent, "client": p.client, "profile": p.profile, "story": actionList, "fault": fault},
		Text: p.formatScenario,
	}
}

// formatSettings returns the settings that start a cell's scenario, including lines.
func (c configuration) formatSettings(lines ...string) []string {
	lines = slices.Insert(lines, 0, "agent "+c.agent)
	if c.profile != "current" {
		lines = append(lines, "set profile "+c.profile)
	}
	return lines
}

func (p cellSpec) formatScenario() string {
	lines, threads := p.formatSettings("client CLIENT "+p.client), [][]string{p.formatSteps()}
	var armed []string
	for _, f := range p.faults {
		if f.setting != "" {
			lines = append(lines, "set "+f.setting)
		}
		if f.thread != nil {
			threads = append(threads, f.thread)
		}
		if node := f.findTargetNode(p.agent); node != "" {
			armed = append(armed, node+" may "+f.name)
		}
	}
	// The host restarts in a separate thread, so that client actions also run while it is down.
	hostExits := slices.DeleteFunc(slices.Clone(p.actions), func(action string) bool { return !slices.Contains(hostExitActions, action) })
	if len(hostExits) > 0 {
		threads = append(threads, slices.Repeat([]string{"host start"}, len(hostExits)))
	}
	lines = append(lines, armed...)
	keyword, clientName := "race", "desk"
	for _, thread := range threads {
		lines, keyword = append(lines, keyword+"\n  "+strings.Join(thread, "\n  ")), "meanwhile"
	}
	if strings.HasPrefix(p.client, "phone") {
		clientName = "phone"
	}
	return strings.ReplaceAll(strings.Join(append(lines, "end"), "\n"), "CLIENT", clientName)
}

func (s workload) formatSteps() []string {
	steps := []string{fmt.Sprintf("CLIENT send %q", s.promptPrefix+": one")}
	if s.promptPrefix == "background" && !containsAny(s.actions, []string{"answer", "cancel"}) {
		steps = append(steps, "CLIENT answer") // Approval starts the task that a later action stops.
	}
	for i, action := range s.actions {
		switch ordinal := []string{"two", "three", "four"}[i]; {
		case action == "send" || action == "queue":
			steps = append(steps, fmt.Sprintf("CLIENT %s %q", action, "say: "+ordinal))
		case action == "type":
			steps = append(steps, fmt.Sprintf("CLIENT type %q", "draft "+ordinal))
		case slices.Contains(hostExitActions, action):
			steps = append(steps, "host "+action)
		default:
			steps = append(steps, "CLIENT "+action)
		}
	}
	return steps
}
