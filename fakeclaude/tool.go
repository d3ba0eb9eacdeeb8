package fakeclaude

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

var builtInTools = []string{wire.Agent, wire.AskUser, wire.Bash, wire.Read, wire.TaskCreate, wire.Write}

// agentToolAlias is the name of the Agent tool in system/init.
const agentToolAlias = "Task"

// listTools returns the names of the tools that the model can call.
func (p *processState) listTools() []string {
	tools := slices.Clone(builtInTools)
	for _, srv := range p.servers {
		for _, tool := range srv.tools {
			tools = append(tools, "mcp__"+srv.name+"__"+tool)
		}
	}
	return slices.DeleteFunc(tools, func(tool string) bool {
		isDenied := slices.Contains(p.policy.denyRules, tool) || tool == wire.Agent && slices.Contains(p.policy.denyRules, agentToolAlias)
		return isDenied || tool == wire.AskUser && !p.Prompts
	})
}

func (s *step) runTool(c *toolCall) {
	s.restoreRunningState()
	switch {
	case c.refusal != refusal{}:
		s.refuseTool(c, c.refusal)
		s.continueAfterTool(c.agentID)
	case c.Name == wire.AskUser:
		s.completeQuestion(c)
	case c.Name == wire.Agent:
		s.startSubagent(c)
	case c.Name == wire.MCPEcho:
		s.callServerTool(c)
	case c.Name == wire.Read:
		file := object{"filePath": c.Text, "content": facts.FileContent, "numLines": 2, "startLine": 1, "totalLines": 2}
		s.completeTool(c, wire.ToolResult{Text: "1\t" + facts.FileContent + "2\t", Detail: wire.Marshal(object{"type": "text", "file": file})})
	case c.Name == wire.Write:
		s.completeTool(c, wire.ToolResult{
			Text: "File created successfully at: " + c.Text + " (file state is current in your context — no need to Read it back)",
			Detail: wire.Marshal(object{
				"type": "create", "filePath": c.Text, "content": facts.FileContent, "structuredPatch": []object{}, "originalFile": nil, "userModified": false,
			}),
			Meta: wire.ToolMeta{Rest: `{"write_kind":"create"}`},
		})
	case c.Name == wire.TaskCreate:
		s.updateSession(func(saved *session) { saved.PlanCount++ })
		id := strconv.Itoa(s.copySession().PlanCount)
		s.completeTool(c, wire.ToolResult{
			Text:   "Task #" + id + " created successfully: " + c.Text,
			Detail: wire.Marshal(object{"task": object{"id": id, "subject": c.Text, "description": c.Text}}),
		})
	case c.Background:
		s.startTask(c)
	case agent.SumSleepDurations(c.Text) > 0 && !s.isHealed:
		s.startCommandTimers(c)
	default:
		s.completeCommand(c)
	}
}

// A resultPart is a span of a tool result's text, with the kind that tool_result_meta reports for it.
type resultPart struct{ kind, text string }

// joinResultParts returns the tool result whose text is the concatenation of parts.
func (s *step) joinResultParts(parts ...resultPart) (result wire.ToolResult) {
	var spans []object
	for _, part := range parts {
		result.Text, spans = result.Text+part.text, append(spans, object{"kind": part.kind, "length": len(part.text)})
	}
	if s.policy.profile.HasTurnMetadata {
		result.Meta.Rest = wire.Marshal(object{"parts": spans})
	}
	return result
}

func (s *step) completeQuestion(c *toolCall) {
	answers := parseJSON(c.updatedInput).Get("answers").Map()
	if len(answers) == 0 {
		result := s.joinResultParts(resultPart{kind: "empty", text: "The user did not answer the questions."})
		result.Detail = wire.JSON(strings.Replace(string(c.Input()), "{", `{"answers":{},`, 1))
		s.completeTool(c, result)
		return
	}
	newWording := func(text string) resultPart { return resultPart{kind: "wording", text: text} }
	var parts []resultPart
	options := parseJSON(c.Input()).Get("questions.0.options.#.label").Array()
	prefix, suffix, opening := "Your questions have been answered: ", ". You can now continue with these answers in mind.", `"`
	for _, question := range slices.Sorted(maps.Keys(answers)) {
		answer := answers[question].String()
		parts = append(parts, newWording(opening), resultPart{kind: "question", text: question},
			newWording(`"="`), resultPart{kind: "answer", text: answer}, newWording(`"`))
		opening = `, "`
		if !slices.ContainsFunc(options, func(label gjson.Result) bool { return label.Str == answer }) {
			prefix, suffix = "The user answered: ", ". Read the answers carefully — they may request clarification, changes, or "+
				"that you not proceed — and follow what they actually say."
		}
	}
	result := s.joinResultParts(append(slices.Insert(parts, 0, newWording(prefix)), newWording(suffix))...)
	result.Detail = c.updatedInput
	s.completeTool(c, result)
}

// buildCommandDetail returns the tool_use_result of a command that printed output.
func buildCommandDetail(output string, isSilent bool) object {
	return object{"stdout": output, "stderr": "", "interrupted": false, "isImage": false, "noOutputExpected": isSilent}
}

// completeCommand ends c. Only a simple read-only echo has output.
func (s *step) completeCommand(c *toolCall) {
	s.endLongTool(c, "completed")
	result := wire.ToolResult{Text: "(Bash completed with no output)", Detail: wire.Marshal(buildCommandDetail("", true))}
	if output, ok := strings.CutPrefix(c.Text, "echo "); ok && c.isReadOnly && !commandSeparatorPattern.MatchString(output) {
		result = wire.ToolResult{Text: output, Detail: wire.Marshal(buildCommandDetail(output, false))}
	}
	s.completeTool(c, result)
}

// The timers of a foreground command. The timer of a background task is named by the task id.
const (
	toolTimer     = "tool"
	longToolTimer = "long-tool"
)

func (c *toolCall) formatTimer(name string) sim.Timer {
	if c.timerIndex > 0 {
		name += "-" + strconv.Itoa(c.timerIndex+1)
	}
	return sim.Timer(name)
}

// isCommandRunning reports whether c is a foreground command that is waiting for its timer.
func (c *toolCall) isCommandRunning() bool {
	return c.Name == wire.Bash && c.state == callRunning && c.output == nil
}

func (s *step) startCommandTimers(c *toolCall) {
	for s.findCall(func(other *toolCall) bool { return other.isCommandRunning() && other.timerIndex == c.timerIndex }) != nil {
		c.timerIndex++
	}
	c.state = callRunning
	duration := agent.SumSleepDurations(c.Text)
	s.ctx.After(c.formatTimer(toolTimer), duration)
	if duration > longToolThreshold {
		s.ctx.After(c.formatTimer(longToolTimer), longToolThreshold)
	}
}

func (s *step) handleTimer(timer sim.Timer) {
	c := s.findCall(func(c *toolCall) bool {
		return c.isCommandRunning() && (timer == c.formatTimer(toolTimer) || timer == c.formatTimer(longToolTimer))
	})
	switch {
	case c == nil:
		s.completeTask(string(timer))
	case s.isAborting(c.agentID):
	case timer == c.formatTimer(toolTimer):
		s.completeCommand(c)
	default:
		c.taskID = s.generateID("task")
		s.emitFrames(wire.TaskStarted{ID: c.taskID, Description: c.Text, ToolUseID: c.ID})
	}
}

func (s *step) endLongTool(c *toolCall, status string) {
	if c.isCommandRunning() {
		s.ctx.Cancel(c.formatTimer(toolTimer))
		s.ctx.Cancel(c.formatTimer(longToolTimer))
	}
	if c.taskID != "" {
		s.emitFrames(wire.TaskEnded{ID: c.taskID, ToolUseID: c.ID, Status: status, Summary: c.Text})
		c.taskID = ""
	}
}
