package lines

import (
	"fmt"
	"os"
)

// ReadFile reads the regular file at path. It rejects a file larger than limit bytes without reading it, and
// a device or pipe, which may be unbounded.
func ReadFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s: larger than %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}
