package output

import (
	"regexp"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

var controlCharacters = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x9f]`)

// Escape replaces the control characters of text, other than tabs and line feeds, with Go escape sequences.
func Escape(text string) string {
	return controlCharacters.ReplaceAllStringFunc(text, func(c string) string { return strings.Trim(strconv.Quote(c), `"`) })
}

// FormatCommand returns args as a command line that a POSIX shell splits into the same arguments.
func FormatCommand(args ...string) string { return shellescape.QuoteCommand(args) }

// FormatPathArgument returns path in a form that a command line parser does not take for a flag.
func FormatPathArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
