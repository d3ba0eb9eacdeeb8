package fakeclaude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/wire"
)

// An mcpServer is an MCP server in the host process.
type mcpServer struct {
	name  string
	info  wire.JSON
	tools []string
	// requestID identifies the pending handshake request, and sentCount is the number of requests sent.
	requestID string
	sentCount int
	callCount int // the number of tools/call requests
}

func buildHandshakeMessages(version string) []wire.JSON {
	return []wire.JSON{
		wire.JSON(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},` +
			`"clientInfo":{"name":"claude-code","title":"Claude Code","version":"` + version + `"}}}`),
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`,
	}
}

// connectServers starts a handshake with each new server in names, unless manifests already has its results.
func (s *step) connectServers(names, manifests gjson.Result) {
	manifestsByName := manifests.Map()
	for _, name := range names.Array() {
		if s.hasServer(name.Str) {
			continue
		}
		srv, manifest := mcpServer{name: name.Str}, manifestsByName[name.Str]
		if tools := manifest.Get("toolsListResult"); tools.Exists() {
			srv.applyResult(manifest.Get("initializeResult"))
			srv.applyResult(tools)
		} else {
			s.advanceHandshake(&srv)
		}
		s.servers = append(s.servers, srv)
	}
}

func (p *processState) hasServer(name string) bool {
	return slices.ContainsFunc(p.servers, func(srv mcpServer) bool { return srv.name == name })
}

// isConnecting reports whether a pending MCP handshake blocks turns.
func (p *processState) isConnecting() bool {
	return !p.isStdinClosed && slices.ContainsFunc(p.servers, func(srv mcpServer) bool { return srv.requestID != "" })
}

func (srv *mcpServer) applyResult(result gjson.Result) {
	if info := result.Get("serverInfo"); info.IsObject() {
		srv.info = wire.JSON(info.Raw)
	}
	for _, tool := range result.Get("tools.#.name").Array() {
		srv.tools = append(srv.tools, tool.Str)
	}
}

func (s *step) advanceHandshake(srv *mcpServer) {
	srv.requestID = ""
	if messages := buildHandshakeMessages(s.policy.profile.Version); srv.sentCount < len(messages) {
		srv.requestID = s.sendServerMessage(srv.name, messages[srv.sentCount])
		srv.sentCount++
	}
}

// sendServerMessage sends the JSON-RPC message to the named server, and returns the control request's id.
func (s *step) sendServerMessage(serverName string, message any) string {
	id := s.generateID("request")
	s.emitFrames(wire.Request{ID: id, Subtype: "mcp_message", Params: wire.Marshal(object{"server_name": serverName, "message": message})})
	return id
}

const streamClosed = "Stream closed"

func (s *step) callServerTool(c *toolCall) {
	if s.isStdinClosed {
		c.failServerCall(streamClosed)
		return
	}
	srv := &s.servers[slices.IndexFunc(s.servers, func(srv mcpServer) bool { return srv.name == wire.MCPServer })]
	srv.callCount++
	c.state, c.mcpCallID = callRunning, srv.callCount+1 // The handshake used ids 0 and 1.
	c.mcpRequestID = s.sendServerMessage(srv.name, object{"jsonrpc": "2.0", "id": c.mcpCallID, "method": "tools/call", "params": object{
		"name": "echo", "arguments": c.Input(), "_meta": object{"claudecode/toolUseId": c.ID, "progressToken": c.mcpCallID},
	}})
}

func (c *toolCall) failServerCall(errorMessage string) {
	c.state, c.mcpRequestID, c.refusal = callDecided, "", newToolError(errorMessage, c.allowedBy)
}

func (s *step) cancelServerCall(c *toolCall) {
	c.mcpRequestID = ""
	s.notificationIDs = append(s.notificationIDs, s.sendServerMessage(wire.MCPServer, object{
		"jsonrpc": "2.0", "method": "notifications/cancelled", "params": object{"requestId": c.mcpCallID, "reason": "AbortError: remote-cancel"},
	}))
}

func (s *step) handleServerToolResponse(c *toolCall, response wire.Frame) {
	body := parseResponseBody(response).Get("mcp_response")
	text := body.Get("result.content.0.text").Str
	if failure, _ := response.(wire.Failure); !body.Get("result").Exists() || body.Get("result.isError").Bool() {
		c.failServerCall(cmp.Or(text, body.Get("error.message").Str, failure.Error))
		return
	}
	c.mcpRequestID = ""
	s.completeTool(c, wire.ToolResult{Text: text, IsBlockList: true, Detail: wire.JSON(body.Get("result.content").Raw)})
}

// findServerIndex returns the index of the server whose pending request has the given id, or -1.
func (p *processState) findServerIndex(id string) int {
	return slices.IndexFunc(p.servers, func(srv mcpServer) bool { return srv.requestID != "" && srv.requestID == id })
}

func (s *step) handleServerResponse(id string, response wire.Frame) {
	srv := &s.servers[s.findServerIndex(id)]
	srv.applyResult(parseResponseBody(response).Get("mcp_response.result"))
	s.advanceHandshake(srv)
}

func (p *processState) listServerStatuses() (statuses []object) {
	for _, srv := range p.servers {
		var tools []object
		for _, name := range srv.tools {
			tools = append(tools, object{"name": name, "annotations": object{}})
		}
		if srv.requestID == "" {
			statuses = append(statuses, object{
				"name": srv.name, "status": "connected", "serverInfo": srv.info, "tools": tools,
				"transport": "sdk", "scope": "dynamic", "source": "sdk",
			})
		}
	}
	return statuses
}

// rejectServerCall returns the error for an mcp_call of tool. The fake has only servers in the host, which mcp_call does not support.
func (p *processState) rejectServerCall(tool string) (errorMessage, code string) {
	parts := strings.SplitN(tool, "__", 3)
	switch {
	case len(parts) < 3 || parts[0] != "mcp":
		return "Not a fully-qualified MCP tool name: " + tool, ""
	case p.hasServer(parts[1]):
		return "mcp_call does not support SDK MCP servers. SDK servers are caller-provided — invoke " + parts[1] + " directly.", ""
	}
	return "MCP server not connected: " + parts[1], "mcp_server_not_connected"
}
