package recording

import (
	"bytes"
	"slices"
	"strings"
)

// Redacted replaces a value that must not be stored.
const Redacted = "…"

var credentialSuffixes = []string{
	"apikey", "accesskey", "privatekey", "secretkey", "token", "secret", "password", "passphrase",
	"authorization", "cookie", "credential", "credentials",
}

// IsCredentialName reports whether a JSON key, flag or variable called name holds a credential, as apiKey,
// --access-token and ANTHROPIC_API_KEY do.
func IsCredentialName(name string) bool {
	name = strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
	return slices.ContainsFunc(credentialSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// RedactCredentials returns line with [Redacted] as the string value of every key that satisfies [IsCredentialName].
// It does not modify line. It scans instead of parsing, so that a malformed or truncated frame is redacted too.
func RedactCredentials(line []byte) []byte {
	var redacted []byte
	copied := 0 // length of the prefix of line that redacted covers
	for rest := line; ; {
		before, after, found := bytes.Cut(rest, []byte(":"))
		if !found {
			break
		}
		rest = after
		key, isKey := bytes.CutSuffix(bytes.TrimSpace(before), []byte(`"`))
		value, isString := bytes.CutPrefix(bytes.TrimLeft(after, " \t\r"), []byte(`"`))
		if isKey && isString && IsCredentialName(string(key[bytes.LastIndexByte(key, '"')+1:])) {
			redacted = append(append(redacted, line[copied:len(line)-len(value)]...), Redacted...)
			rest = value[findClosingQuote(value):]
			copied = len(line) - len(rest)
		}
	}
	if redacted == nil {
		return line
	}
	return append(redacted, line[copied:]...)
}

// findClosingQuote returns the index of the first unescaped quote in text, or len(text).
func findClosingQuote(text []byte) int {
	for index := 0; index < len(text); index++ {
		switch text[index] {
		case '\\':
			index++
		case '"':
			return index
		}
	}
	return len(text)
}
