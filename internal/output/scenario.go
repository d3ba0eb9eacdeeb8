package output

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var nonAlphanumeric = regexp.MustCompile(`[^\pL\pN]+`)

// SaveScenario writes text to a file in directory, named for title and a digest of text, and returns its
// path. If a file of that name has other contents, because the user edited it, the name gets a numeric suffix.
func SaveScenario(directory, title, text string) (string, error) {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return "", err
	}
	name := strings.Trim(nonAlphanumeric.ReplaceAllString(strings.ToLower(title), "-"), "-")
	stem := filepath.Join(directory, fmt.Sprintf("%.60s-%.4x", name, sha256.Sum256([]byte(text))))
	path := stem + ".scenario"
	for suffix := 2; ; suffix++ {
		existing, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = WriteFile(path, []byte(text))
		} else if err == nil && string(existing) != text {
			path = fmt.Sprintf("%s-%d.scenario", stem, suffix)
			continue
		}
		if err != nil {
			return "", err
		}
		return path, nil
	}
}
