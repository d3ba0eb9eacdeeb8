package recorder

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/recording"
)

// safeArgumentPattern matches a flag name, a subcommand or keyword, or a session ID.
var safeArgumentPattern = regexp.MustCompile(`^(-{0,2}[a-z][a-z-]{0,39}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)

// redactArguments returns argv without the arguments that could be a credential, a path or an environment value.
func redactArguments(argv []string) []string {
	redacted := []string{filepath.Base(argv[0])}
	for i, argument := range argv[1:] {
		flag, value, hasValue := strings.Cut(argument, "=")
		if hasValue && strings.HasPrefix(flag, "-") {
			redacted = append(redacted, redactArgument(argv[i], flag)+"="+redactArgument(flag, value))
		} else {
			redacted = append(redacted, redactArgument(argv[i], argument))
		}
	}
	return redacted
}

func redactArgument(previous, argument string) string {
	isEnvironmentValue := slices.ContainsFunc(os.Environ(), func(setting string) bool { return strings.HasSuffix(setting, "="+argument) })
	if isEnvironmentValue || recording.IsCredentialName(previous) || !safeArgumentPattern.MatchString(argument) {
		return recording.Redacted
	}
	return argument
}

// isLoginCommand reports whether argv may read or print a credential as plain text, as "codex login --with-api-key"
// and "claude setup-token" do.
func isLoginCommand(argv []string) bool {
	return slices.Contains(argv, "login") || slices.Contains(argv, "setup-token")
}
