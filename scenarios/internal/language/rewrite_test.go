package language_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios/internal/language"
)

func TestFormatWithEmptyOrderCompiles(t *testing.T) {
	program, err := language.Compile("a", strings.NewReader("race\nheal\nend\n"))
	require.NoError(t, err)
	_, err = language.Compile("a", strings.NewReader(program.FormatWithOrder(nil)))
	require.NoError(t, err)
}
