package lines

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHandWrittenFileIsDecoded(t *testing.T) {
	for name, content := range map[string]string{
		"UTF-8":                     "#\n é \n",
		"byte-order mark and CRLF":  "\ufeff#\r\né\r\n",
		"CR":                        "\ré",
		"UTF-16LE":                  "\xff\xfe\n\x00\xe9\x00",
		"UTF-16BE":                  "\xfe\xff\x00\n\x00\xe9",
		"Windows-1252 in a comment": "# \xe9\né",
	} {
		actual, err := SplitText("a.conf", content)
		require.NoError(t, err, name)
		assert.Empty(t, cmp.Diff(map[int]string{2: "é"}, maps.Collect(actual)), "%s: -expected +actual", name)
	}
}

func TestInvalidEncodingIsRejectedWithLineNumber(t *testing.T) {
	for name, content := range map[string]string{
		"Windows-1252":              "a\n\xe9",
		"Windows-1252 after a mark": "\ufeffa\n\xe9",
		"UTF-16 with no mark":       "\n\x00a\x00",
		"unpaired surrogate":        "\xff\xfe\n\x00\x00\xd8a\x00",
		"truncated UTF-16":          "\xff\xfe\n\x00a",
	} {
		_, err := SplitText("a.conf", content)
		assert.ErrorContains(t, err, "a.conf:2: invalid text encoding", name)
	}
}
