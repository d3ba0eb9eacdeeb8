package syntax

import (
	"fmt"
	"strings"
)

// An Error is a syntax or semantic error at a line of a file.
type Error struct {
	Path              string
	Line              int
	Cause, Suggestion string
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d: %s. %s", e.Path, e.Line, e.Cause, e.Suggestion))
}

// Errorf returns an [*Error] at line of f, with a formatted cause.
func (f *File) Errorf(line int, suggestion, format string, args ...any) error {
	return &Error{Path: f.Path, Line: line, Cause: fmt.Sprintf(format, args...), Suggestion: suggestion}
}
