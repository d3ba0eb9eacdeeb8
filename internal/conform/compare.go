package conform

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/internal/recording"
)

// A jsonNode is one value in a frame: a scalar, an object or an array.
type jsonNode struct {
	path  string // such as ".result.turn.items.0"
	key   string // the last object key in path
	value any
}

// flattenJSON returns every value in frame, in pre-order.
func flattenJSON(frame any) (nodes []jsonNode) {
	var walk func(node jsonNode)
	walk = func(node jsonNode) {
		nodes = append(nodes, node)
		switch value := node.value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(jsonNode{path: node.path + "." + key, key: key, value: value[key]})
			}
		case []any:
			for i, element := range value {
				walk(jsonNode{path: node.path + "." + strconv.Itoa(i), key: node.key, value: element})
			}
		}
	}
	walk(jsonNode{value: frame})
	return nodes
}

func newStringSet(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var (
	// Fields whose values are compared: kinds, states, errors, texts and history.
	comparedKeys = newStringSet(`type subtype role status state activeFlags itemsView willRetry terminated exitCode
		code message error errors error_code codexErrorInfo httpStatusCode turnKind additionalDetails
		text delta content result preview turns items data queuedSubmissions question questions
		is_error terminal_reason stop_reason num_turns result_index api_error_status permission_denials
		aborted isReplay sdk_host_only cancelled still_queued behavior tool_name tasks is_backgrounded kind
		compact_result compact_error attempt max_retries error_status resume_reason local_command`)
	// Timestamps, durations and cursors, whose presence and type are compared but not their values.
	opaqueKeys = newStringSet(`startedAt completedAt durationMs nextCursor backwardsCursor`)
	// Paths whose values depend on the installation or on the output of a real command.
	ignoredPathPattern = regexp.MustCompile(`\.(usage|modelUsage|model_usage_since_last_result|subagent_stats|tokenUsage|rateLimits|` +
		`plugins|commandActions|permission_suggestions|tool_use_result|context_usage|compact_metadata|activePermissionProfile)\.`)

	idKeyPattern    = regexp.MustCompile(`^(id|still_queued|cancelled)$|(Id|_id|[uU]uids?)$`)
	uuidPattern     = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	locationPattern = regexp.MustCompile(`(^|[\s"'(])(/[\w.-]+){2,}|/workspace|127\.0\.0\.1(:\d+)?`)
)

// A matcher compares frames, and builds a one-to-one mapping between the real agent's ids and the fake's.
type matcher struct {
	strict         bool
	toFake, toReal map[string]string
	cursors        map[string]string // real to fake, as JSON. Cursors are opaque to a host, so this mapping need not be one-to-one.
}

func newMatcher(strict bool) *matcher {
	return &matcher{strict: strict, toFake: map[string]string{}, toReal: map[string]string{}, cursors: map[string]string{}}
}

// bindIDs maps realID to fakeID if both are unmapped, and reports whether they now map to each other.
func (m *matcher) bindIDs(realID, fakeID string) bool {
	if m.toFake[realID] == "" && m.toReal[fakeID] == "" && realID != "" && fakeID != "" {
		m.toFake[realID], m.toReal[fakeID] = fakeID, realID
	}
	return m.toFake[realID] == fakeID && (realID == "") == (fakeID == "")
}

var tokenPattern = regexp.MustCompile(`[\w-]{5,}`)

// translateIDs replaces the real agent's ids in text with the fake's.
func (m *matcher) translateIDs(text string) string {
	return tokenPattern.ReplaceAllStringFunc(text, func(word string) string {
		if fake, ok := m.toFake[word]; ok {
			return fake
		}
		return word
	})
}

// translateInput returns frame with the fake's ids and cursors. An id that the host generated maps to itself.
func (m *matcher) translateInput(frame []byte) string {
	for _, node := range flattenJSON(decodeJSON(frame)) {
		if fake, ok := m.cursors[encodeJSON(node.value)]; ok && node.key == "cursor" {
			frame = bytes.Replace(frame, []byte(encodeJSON(node.value)), []byte(fake), 1)
		}
		if id, ok := node.value.(string); ok && idKeyPattern.MatchString(node.key) {
			m.bindIDs(id, id)
		}
	}
	return m.translateIDs(string(frame))
}

// compareFrames lists the differences between realFrame and fakeFrame. fakeFrame may have extra fields,
// since a recording may omit some.
func (m *matcher) compareFrames(realFrame, fakeFrame []byte) (differences []string) {
	fakeValues := map[string]any{}
	for _, node := range flattenJSON(decodeJSON(fakeFrame)) {
		fakeValues[node.path] = node.value
	}
	skippedPrefix := "" // paths with this prefix are not compared
	for _, node := range flattenJSON(decodeJSON(realFrame)) {
		if skippedPrefix != "" && strings.HasPrefix(node.path, skippedPrefix) || ignoredPathPattern.MatchString(node.path) {
			continue
		}
		value, present := fakeValues[m.translateIDs(node.path)] // An id can be a key.
		if strings.HasSuffix(node.key, "Cursor") && node.value != nil {
			m.cursors[encodeJSON(node.value)] = encodeJSON(value)
		}
		if block, _ := node.value.(map[string]any); block["type"] == "tool_result" && block["is_error"] != true {
			skippedPrefix = node.path + ".content" // The fakes run no commands.
		}
		if difference := m.compareNode(node, value, present); difference != "" {
			differences = append(differences, node.path[1:]+": "+difference)
			skippedPrefix = node.path + "."
		}
	}
	return differences
}

func (m *matcher) compareNode(node jsonNode, fakeValue any, present bool) string {
	isID := idKeyPattern.MatchString(node.key)
	_, isObject := node.value.(map[string]any)
	isCompared := isID || comparedKeys[node.key] || opaqueKeys[node.key]
	if !present && (m.strict || isCompared && node.value != nil && !isObject) {
		return "real " + abbreviateJSON(node.value) + ", missing in fake"
	}
	same := getTypeName(node.value) == getTypeName(fakeValue)
	if !isCompared || !present {
		same = same || !m.strict
	} else if same && !opaqueKeys[node.key] {
		switch realValue := node.value.(type) {
		case map[string]any:
		case []any:
			same = len(realValue) == len(fakeValue.([]any))
		case string:
			if isID && !m.bindIDs(realValue, fakeValue.(string)) {
				return m.describeIDMismatch(realValue, fakeValue.(string))
			}
			same = isID || m.isEquivalentText(realValue, fakeValue.(string))
		default:
			same = realValue == fakeValue
		}
	}
	if same {
		return ""
	}
	return "real " + abbreviateJSON(node.value) + ", fake " + abbreviateJSON(fakeValue)
}

func (m *matcher) describeIDMismatch(realID, fakeID string) string {
	if expected, ok := m.toFake[realID]; ok {
		return fmt.Sprintf("real repeats id %q, so expected %q in fake, got %q", realID, expected, fakeID)
	}
	return fmt.Sprintf("real has new id %q, but fake has the repeated or empty id %q", realID, fakeID)
}

// isEquivalentText compares two texts, ignoring paths and ports. If realText is long, only a prefix is compared.
func (m *matcher) isEquivalentText(realText, fakeText string) bool {
	const longTextLength, prefixLength = 200, 60
	realIDs, fakeIDs := uuidPattern.FindAllString(realText, -1), uuidPattern.FindAllString(fakeText, -1)
	if len(realIDs) == len(fakeIDs) {
		for i, id := range realIDs {
			m.bindIDs(id, fakeIDs[i])
		}
	}
	isLong := len(realText) > longTextLength
	realText, fakeText = locationPattern.ReplaceAllString(m.translateIDs(realText), "$1…"), locationPattern.ReplaceAllString(fakeText, "$1…")
	if isLong {
		realText = getFirstLine(realText)
		return strings.HasPrefix(fakeText, realText[:min(len(realText), prefixLength)])
	}
	return realText == fakeText
}

func getTypeName(value any) string { return fmt.Sprintf("%T", value) }

func getFirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func decodeJSON(frame []byte) (value any) {
	if json.Unmarshal(frame, &value, recording.WireOptions) != nil {
		return nil
	}
	return value
}

func encodeJSON(value any) string {
	text, _ := json.Marshal(value, recording.WireOptions, json.Deterministic(true)) // value was decoded from JSON.
	return string(text)
}

func abbreviateJSON(value any) string {
	const maxLength = 160
	if list, ok := value.([]any); ok && len(encodeJSON(list)) > maxLength {
		return fmt.Sprintf("an array of %d elements", len(list))
	}
	text := []rune(encodeJSON(value))
	if len(text) > maxLength {
		return string(text[:maxLength]) + "…"
	}
	return string(text)
}
