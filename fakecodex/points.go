package fakecodex

import (
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// serverRequests lists the methods that the fake calls on the host.
const serverRequests = `item/commandExecution/requestApproval item/tool/requestUserInput mcpServer/elicitation/request
	item/fileChange/requestApproval item/tool/call`

// serverNotifications lists the notifications that the fake sends, except item/started and item/completed.
const serverNotifications = `account/rateLimits/updated account/updated configWarning deprecationNotice error warning
	item/agentMessage/delta item/commandExecution/outputDelta remoteControl/status/changed serverRequest/resolved
	skills/changed thread/archived thread/deleted thread/goal/cleared thread/goal/updated thread/name/updated
	thread/queue/changed thread/readState/changed thread/reverted thread/settings/updated thread/started
	thread/status/changed:active thread/status/changed:idle thread/status/changed:notLoaded
	thread/status/changed:systemError thread/tokenUsage/updated thread/unarchived turn/started
	turn/completed:completed turn/completed:failed turn/completed:interrupted item/reasoning/summaryPartAdded
	item/reasoning/summaryTextDelta mcpServer/startupStatus/updated turn/diff/updated turn/plan/updated`

// toolItemTypes lists the item types whose ID is the ID of a tool call.
var toolItemTypes = []wire.ItemType{
	wire.CommandExecution, wire.FileChange, wire.MCPToolCall, wire.DynamicToolCall, wire.CollabAgentToolCall, wire.SubagentActivity,
}

var itemTypes = append([]wire.ItemType{
	wire.UserMessage, wire.AgentMessage, wire.Reasoning, wire.ContextCompaction, wire.EnteredReviewMode, wire.ExitedReviewMode,
}, toolItemTypes...)

// listPoints returns the frame names that a trigger can match.
func listPoints() []string {
	points := []string{"in:initialized", "in:response:error", "out:response:error"}
	for method := range wire.RequestMethods() {
		points = append(points, "in:"+method, "out:response:"+method+":error")
	}
	for method := range strings.FieldsSeq(serverRequests) {
		points = append(points, "out:"+method, "in:response:"+method+":error")
	}
	for name := range strings.FieldsSeq(serverNotifications) {
		points = append(points, "out:"+name)
	}
	for _, itemType := range itemTypes {
		points = append(points, "out:item/started:"+string(itemType), "out:item/completed:"+string(itemType))
	}
	return points
}
