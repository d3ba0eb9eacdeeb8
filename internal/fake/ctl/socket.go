package ctl

import (
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// maxSocketPath is the longest path that every system can bind.
const maxSocketPath = 103

// withShortPath calls use with an alias of path that fits in maxSocketPath, through a symbolic link if necessary.
func withShortPath(path string, use func(short string) error) error {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	parent := "/tmp" // TMPDIR itself may be too long.
	if runtime.GOOS == "windows" {
		parent = ""
	}
	temp, err := os.MkdirTemp(parent, "agentsim")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	link := filepath.Join(temp, "d")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}

// A socket is a listener in a directory with mode 0700.
type socket struct {
	*net.UnixListener
	path string
}

// temporaryPrefix starts the name of a socket that is not listening yet, so that dialAll does not remove it as stale.
const temporaryPrefix = "."

func listen(dir Dir, subdirectory, name string) (*socket, error) {
	parent, err := dir.createPrivateDir(subdirectory)
	if err != nil {
		return nil, err
	}
	s, temporaryPath := &socket{path: filepath.Join(parent, name)}, filepath.Join(parent, temporaryPrefix+newShortID())
	err = withShortPath(temporaryPath, func(short string) (err error) {
		s.UnixListener, err = net.ListenUnix("unix", &net.UnixAddr{Name: short})
		return err
	})
	if err != nil {
		return nil, err
	}
	s.SetUnlinkOnClose(false)
	if err := errors.Join(os.Chmod(temporaryPath, 0o600), os.Rename(temporaryPath, s.path)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// acceptConnections accepts connections until the socket is closed.
func (s *socket) acceptConnections(handle func(net.Conn)) {
	for conn, err := s.Accept(); err == nil; conn, err = s.Accept() {
		handle(conn)
	}
}

func (s *socket) Close() error { return errors.Join(os.Remove(s.path), s.UnixListener.Close()) }

func newShortID() string { return rand.Text()[:8] }

func dial(path string) (conn net.Conn, err error) {
	err = withShortPath(path, func(short string) (err error) {
		conn, err = net.Dial("unix", short)
		return err
	})
	return conn, err
}

// isListening reports whether the control socket of process accepts connections.
func (d Dir) isListening(process int) bool {
	conn, err := dial(d.joinPath("run", strconv.Itoa(process)))
	return err == nil && conn.Close() == nil
}

// dialAll connects to the sockets in subdirectory whose names start with prefix, and removes stale sockets.
func dialAll(dir Dir, subdirectory, prefix string) (map[string]net.Conn, error) {
	names, err := listFileNames(dir.joinPath(subdirectory))
	conns := map[string]net.Conn{}
	for _, name := range names {
		if strings.HasPrefix(name, temporaryPrefix) || !strings.HasPrefix(name, prefix) {
			continue
		}
		path := dir.joinPath(subdirectory, name)
		conn, dialErr := dial(path)
		if dialErr == nil {
			conns[name] = conn
		}
		if info, err := os.Lstat(path); errors.Is(dialErr, syscall.ECONNREFUSED) && err == nil && info.Mode().Type() == os.ModeSocket {
			_ = os.Remove(path) // Another process may have removed it.
		}
	}
	return conns, err
}

func closeAll(conns map[string]net.Conn) int {
	for _, conn := range conns {
		_ = conn.Close()
	}
	return len(conns)
}
