package fakecodex

import (
	"cmp"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

const emptyList = `{"data":[],"nextCursor":null}`

// staticResponses holds, by method, the results of a Codex with no account, apps, plugins or MCP servers.
var staticResponses = map[string]string{
	"account/login/cancel":               `{"status":"notFound"}`,
	"account/read":                       `{"account":null,<"userId":null,>"requiresOpenaiAuth":false<,"workspaceRouting":null>}`,
	"app/installed":                      `{"apps":[]}`,
	"app/list":                           emptyList,
	"config/mcpServer/reload":            `{}`,
	"configRequirements/read":            `{<"supportsIndependentSpeedModes":true,>"requirements":null}`,
	"experimentalFeature/enablement/set": `{"enablement":{}}`,
	"experimentalFeature/list":           emptyList,
	"externalAgentConfig/detect":         `{"items":[]<,"connectors":[]>}`,
	"fuzzyFileSearch":                    `{"files":[]}`,
	"getAuthStatus":                      `{"authMethod":null,"authToken":null,"requiresOpenaiAuth":false}`,
	"mcpServerStatus/list":               emptyList,
	"plugin/installed":                   `{"marketplaces":[],"marketplaceLoadErrors":[]}`,
	"plugin/list":                        `{"marketplaces":[],"marketplaceLoadErrors":[],"featuredPluginIds":[]}`,
	"project/list":                       emptyList,
	"threadSection/list":                 emptyList,
	"windowsSandbox/readiness":           `{"status":"notConfigured"}`,
	"collaborationMode/list": `{"data":[{"name":"Plan","mode":"plan","model":null,"reasoning_effort":"medium"},` +
		`{"name":"Default","mode":"default","model":null,"reasoning_effort":null}]}`,
	"permissionProfile/list": `{"data":[{"id":":read-only","description":null,"allowed":true},{"id":":workspace","description":null,"allowed":true},` +
		`{"id":":danger-full-access","description":null,"allowed":true}],"nextCursor":null}`,
}

// serveStartupRequest serves the account, configuration and discovery requests that hosts send at startup.
func (s *step) serveStartupRequest(c untypedRequest) *requestError {
	if template, ok := staticResponses[c.Method()]; ok {
		return s.respondWithJSON(c, template)
	}
	switch c.Method() {
	case "account/rateLimits/read":
		return newInvalidRequestError("codex account authentication required to read rate limits")
	case "account/usage/read":
		return newInvalidRequestError("codex account authentication required to read token usage")
	case "account/logout":
		s.emitFrames(c.Answer(wire.Empty{}), wire.Notice{Name: "account/updated", Params: `{"authMode":null,"planType":null}`})
		return nil
	case "skills/extraRoots/set":
		s.emitFrames(wire.Notice{Name: "skills/changed", Params: `{}`}, c.Answer(wire.Empty{}))
		return nil
	case "skills/list":
		return s.respondForEachCwd(c, `{"cwd":%,"skills":[],"errors":[]}`)
	case "hooks/list":
		return s.respondForEachCwd(c, `{"cwd":%,"hooks":[],"warnings":[],"errors":[]}`)
	case "model/list":
		return s.listModels(c)
	case "modelProvider/capabilities/read":
		if s.isLegacy() {
			return s.respondWithJSON(c, `{"namespaceTools":true,"imageGeneration":true,"webSearch":true}`)
		}
		return s.respondWithJSON(c, `{"imageGeneration":true,"webSearch":true}`)
	case "remoteControl/status/read":
		return s.respondWithJSON(c, remoteControlStatus)
	case "config/read":
		return s.respondWithJSON(c, `{"config":%,"origins":{},"layers":[]}`, s.system.formatConfig())
	case "config/value/write", "config/batchWrite": // The fake never modifies the user's config.toml.
		return s.respondWithJSON(c, `{"status":"ok","version":"0","filePath":%,"overriddenMetadata":null}`, s.system.getConfigPath())
	default:
		return newUnimplementedError(c.Request)
	}
}

const remoteControlStatus = `{"status":"disabled","serverName":"fakecodex","installationId":"00000000-0000-4000-8000-000000000000","environmentId":null}`

func (s *step) respondForEachCwd(c untypedRequest, template string) *requestError {
	if len(c.Cwds) == 0 {
		c.Cwds = []string{s.defaults.Cwd}
	}
	var data []wire.Raw
	for _, cwd := range c.Cwds {
		data = append(data, s.formatJSON(template, cmp.Or(cwd, s.defaults.Cwd)))
	}
	return s.respondWithJSON(c, `{"data":%}`, data)
}
