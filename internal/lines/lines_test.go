package lines

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
)

func FuzzRead(f *testing.F) {
	f.Add("a\r\n\nb\u2028c\nlast")
	f.Add(strings.Repeat("x", 70_000) + "\ny\n")
	f.Fuzz(func(t *testing.T, text string) {
		var expected []string
		for line := range strings.Lines(text) {
			expected = append(expected, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		}
		for _, r := range []io.Reader{strings.NewReader(text), iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(text)))} {
			var retained [][]byte
			require.NoError(t, Read(r, func(batch [][]byte) error { retained = append(retained, batch...); return nil }))
			var actual []string
			for _, line := range retained {
				actual = append(actual, string(line))
			}
			require.Empty(t, cmp.Diff(expected, actual), "-expected +actual")
		}
	})
}

type infiniteReader struct{}

func (infiniteReader) Read(b []byte) (int, error) { return len(b), nil }

func TestReadRejectsUnboundedLine(t *testing.T) {
	if testing.Short() {
		t.Skip("allocates more than MaxLength bytes")
	}
	require.ErrorIs(t, Read(infiniteReader{}, nil), ErrTooLong)
}
