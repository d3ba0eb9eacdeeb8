package conform

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"uuid"

	"github.com/agentsim/agentsim/internal/recording"
)

var variablePattern = regexp.MustCompile(`\$(\$|\d+|[A-Za-z_]\w*(\.\w+)*)`)

// expandVariables replaces each variable in text with its value.
func (r *capture) expandVariables(text string) (string, error) {
	var err error
	expanded := variablePattern.ReplaceAllStringFunc(text, func(match string) string {
		value, ok := r.lookUpVariable(match[1:])
		if !ok {
			err = fmt.Errorf("variable %s is undefined at this step", match)
		}
		return value
	})
	return expanded, err
}

func (r *capture) lookUpVariable(name string) (string, bool) {
	if name == "$" {
		return name, true
	}
	if name == "new" {
		r.generatedIDs = append(r.generatedIDs, uuid.New().String())
		name = strconv.Itoa(len(r.generatedIDs))
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(r.generatedIDs) {
		return r.generatedIDs[n-1], true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entry := range slices.Backward(r.entries) {
		if entry.Direction != recording.Out {
			continue
		}
		frame, _ := decodeJSON(entry.Frame).(map[string]any)
		if name == "request" {
			if frame["type"] == "control_request" || frame["method"] != nil && frame["id"] != nil {
				return encodeJSON(cmp.Or(frame["request_id"], frame["id"])), true
			}
			continue
		}
		for _, node := range flattenJSON(frame) {
			if node.value == nil || !strings.HasSuffix(node.path, "."+name) {
				continue
			}
			if text, isText := node.value.(string); isText {
				return text, true
			}
			return encodeJSON(node.value), true
		}
	}
	return "", false
}
