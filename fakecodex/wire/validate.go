package wire

import (
	"encoding/json/jsontext"
	"slices"
)

// validateRequest returns the error message with which Codex rejects a request before dispatch, or "".
func (c *Codec) validateRequest(method string, params jsontext.Value) string {
	if c.isHost {
		return ""
	}
	if c.methodTable == "" {
		c.methodTable = c.readMethodTable()
	}
	var validMethods []string
	for entry := range c.iterateRows(c.methodTable) {
		if entry.name == method {
			return c.validateParams(entry, c.findFields(method), params)
		}
		validMethods = append(validMethods, entry.name)
	}
	return "Invalid request: " + formatUnknownVariant(method, validMethods)
}

func (c *Codec) validateParams(method schemaEntry, fields []schemaEntry, params jsontext.Value) string {
	const capabilitySuffix = " requires experimentalApi capability"
	if isAbsent(params) && !method.hasFlag(nullable) {
		return "Invalid request: " + formatMissingField("params")
	}
	if message := c.checkStruct(params, "struct", fields); message != "" && !isAbsent(params) {
		return "Invalid request: " + message
	}
	isStableAPI := c.peerInitialize != nil && !c.peerInitialize.Experimental
	if isStableAPI && method.hasFlag(experimental) {
		return method.name + capabilitySuffix
	}
	hasPermissions, sandboxParam := false, ""
	for name, value := range iterateMembers(params) {
		i := slices.IndexFunc(fields, func(field schemaEntry) bool { return field.name == name })
		switch {
		case i < 0 || isAbsent(value) || fields[i].hasFlag(hasDefault) && value.Kind() == 'f':
		case isStableAPI && fields[i].hasFlag(experimental):
			return method.name + "." + name + capabilitySuffix
		case isStableAPI && name == "approvalPolicy" && value.Kind() == '{':
			return "askForApproval.granular" + capabilitySuffix
		case name == "permissions":
			hasPermissions = true
		case name == "sandbox" || name == "sandboxPolicy":
			sandboxParam = name
		}
	}
	if hasPermissions && sandboxParam != "" {
		return "`permissions` cannot be combined with `" + sandboxParam + "`"
	}
	return ""
}
