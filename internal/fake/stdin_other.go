//go:build !unix

package fake

import "os"

func openClosableStdin() *os.File { return os.Stdin }
