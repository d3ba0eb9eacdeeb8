// Package redact removes credentials from the frames, arguments and messages that a fake records or prints.
// It identifies a credential by its key, never by its value, so prompts and replies are unchanged.
package redact

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask replaces each credential.
const Mask = "[redacted]"

// credentialSuffixes are the lowercase endings of the keys whose values are credentials.
var credentialSuffixes = []string{
	"apikey", "accesskey", "accesskeyid", "privatekey", "secretkey", "_key", "-key", "token", "secret", "password",
	"passphrase", "authorization", "cookie", "credential", "credentials", "header", "headers", "query_params",
}

// environmentKeys are the lowercase keys of the tables that hold environment variables.
var environmentKeys = []string{"env", "variables", "shell_environment_policy"}

// credentialPrefix matches the text that precedes a credential. It is compiled on first use, to keep launches fast.
var credentialPrefix = sync.OnceValue(func() *regexp.Regexp {
	key := `(?:` + strings.Join(credentialSuffixes, "|") + `|\b(?:` + strings.Join(environmentKeys, "|") + `))`
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		key + `(?:\.[\w."-]+)?\\*["']?\s*[:=]\s*`, // a key, which may be dotted, and its separator
		`--[\w-]*` + key + `["']?[,\s]+`,          // an option
		`[?&]key=`,                                // a query parameter
		`\bbearer\s+`,                             // an authentication scheme
		`(://)[^/\s@"]+@`,                         // the user information of a URL, which starts after group 1
	}, "|"))
})

var keyPathMember = regexp.MustCompile(`"keyPath"\s*:\s*"((?:\\.|[^"\\])*)"`)

// isCredentialKey reports whether key, or a segment of a dotted key, names a credential or a table of credentials.
func isCredentialKey(key string) bool {
	if strings.Contains(key, " ") {
		return false // The answers to a question use the question's text as their key.
	}
	for segment := range strings.SplitSeq(strings.ToLower(key), ".") {
		isSuffix := func(suffix string) bool { return strings.HasSuffix(segment, suffix) }
		if slices.Contains(environmentKeys, segment) || slices.ContainsFunc(credentialSuffixes, isSuffix) {
			return true
		}
	}
	return false
}

// isCredentialOption reports whether the argument after arg is a credential.
func isCredentialOption(arg string) bool {
	name, isLong := strings.CutPrefix(arg, "--")
	return arg == "-H" || arg == "-e" || isLong && !strings.Contains(name, "=") && isCredentialKey(name)
}

// A valueKind determines how the strings in a JSON value are redacted.
type valueKind int

const (
	publicValue     valueKind = iota // unchanged
	argumentValue                    // redacted as command-line arguments
	credentialValue                  // masked
)

func classifyKey(key string, frame []byte) valueKind {
	if isCredentialKey(key) || key == "value" && writesCredential(frame) {
		return credentialValue
	}
	isSuffix := func(suffix string) bool { return strings.HasSuffix(strings.ToLower(key), suffix) }
	if key == "settings" || slices.ContainsFunc([]string{"args", "url"}, isSuffix) {
		return argumentValue
	}
	return publicValue
}

// writesCredential reports whether frame is a Codex configuration write to a credential's key path.
func writesCredential(frame []byte) bool {
	return bytes.Contains(frame, []byte(`"keyPath"`)) &&
		slices.ContainsFunc(keyPathMember.FindAllSubmatch(frame, -1), func(match [][]byte) bool { return isCredentialKey(string(match[1])) })
}

// JSON returns frame with each credential string masked. If there is none, it returns frame itself.
// Invalid JSON is redacted as by [Text].
func JSON(frame []byte) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(frame), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var redacted []byte
	copiedCount, previousArg := 0, ""
	keyKinds := map[string]valueKind{}
	kinds := []valueKind{publicValue} // the kind of the current value at each depth
	for {
		depth := decoder.StackDepth()
		container, tokenCount := decoder.StackIndex(depth)
		if decoder.PeekKind() != '"' {
			_, err := decoder.ReadToken()
			switch {
			case errors.Is(err, io.EOF) && redacted == nil:
				return frame
			case errors.Is(err, io.EOF):
				return append(redacted, frame[copiedCount:]...)
			case err != nil:
				return []byte(Text(string(frame)))
			}
			kinds = append(kinds, kinds[depth])[:decoder.StackDepth()+1]
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			return []byte(Text(string(frame)))
		}
		isKey := container == '{' && tokenCount%2 == 0
		if !isKey && kinds[depth] == publicValue {
			continue
		}
		unquoted, _ := jsontext.AppendUnquote(nil, quoted) // The only possible error is invalid UTF-8, which it replaces.
		text, replacement := string(unquoted), Mask
		if isKey {
			if _, isCached := keyKinds[text]; !isCached {
				keyKinds[text] = classifyKey(text, frame)
			}
			kinds[depth], previousArg = max(kinds[depth-1], keyKinds[text]), ""
			continue
		}
		if kinds[depth] == argumentValue {
			replacement, previousArg = redactArg(previousArg, text), text
		}
		if replacement != text {
			end := int(decoder.InputOffset())
			redacted, _ = jsontext.AppendQuote(append(redacted, frame[copiedCount:end-len(quoted)]...), replacement)
			copiedCount = end
		}
	}
}

// Text redacts text that has no reliable structure: it masks everything from the first credential on.
func Text(text string) string {
	for offset := 0; ; {
		match := credentialPrefix().FindStringSubmatchIndex(text[offset:])
		if match == nil {
			return text
		}
		if match[3] >= 0 {
			offset += match[3]
		} else {
			offset += match[1]
		}
		if !strings.HasPrefix(strings.TrimPrefix(text[offset:], `"`), Mask) {
			return text[:offset] + Mask
		}
	}
}

// Args returns a copy of the command-line arguments args with their credentials masked.
func Args(args []string) []string {
	redacted, previousArg := make([]string, len(args)), ""
	for i, arg := range args {
		redacted[i], previousArg = redactArg(previousArg, arg), arg
	}
	return redacted
}

func redactArg(previousArg, arg string) string {
	switch {
	case isCredentialOption(previousArg):
		return Mask
	case strings.HasPrefix(arg, "data:"): // An inline image can be megabytes long.
		return arg
	case strings.HasPrefix(strings.TrimSpace(arg), "{"):
		return string(JSON([]byte(arg)))
	}
	return Text(arg)
}

// NewWriter returns a writer that redacts each line written to w. A Write must contain complete lines.
// Where a line quotes one of args, the text after that argument is preserved.
func NewWriter(w io.Writer, args []string) io.Writer { return &writer{destination: w, args: args} }

type writer struct {
	destination io.Writer
	args        []string
}

func (w *writer) Write(data []byte) (int, error) {
	text := string(data)
	for i, redacted := range Args(w.args) {
		if w.args[i] != "" {
			text = strings.ReplaceAll(text, w.args[i], redacted)
		}
	}
	textLines := strings.Split(text, "\n")
	for i, line := range textLines {
		textLines[i] = Text(line)
	}
	if _, err := io.WriteString(w.destination, strings.Join(textLines, "\n")); err != nil {
		return 0, err
	}
	return len(data), nil
}
