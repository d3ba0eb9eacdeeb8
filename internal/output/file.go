// Package output writes the files of a command, and formats text for terminals and shells.
package output

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile writes data to path, following symbolic links. A regular file is replaced atomically and keeps
// its permissions; a new file gets those that the umask allows. A stream (see [IsStream]) is appended to.
func WriteFile(path string, data []byte) error {
	if IsStream(path) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = file.Write(data)
		return errors.Join(err, file.Close())
	}
	target, err := resolveLinks(path)
	if err != nil {
		return err
	}
	return replaceFile(target, data)
}

// IsStream reports whether path names a pipe, a device, or this process's stdout or stderr.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if streamInfo, err := stream.Stat(); err == nil && os.SameFile(info, streamInfo) {
			return true
		}
	}
	return !info.Mode().IsRegular()
}

// resolveLinks is [filepath.EvalSymlinks] for a path whose final target may not exist yet.
func resolveLinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	directory, name := filepath.Split(path)
	if directory, err = filepath.EvalSymlinks(directory + "."); err != nil {
		return "", err
	}
	target, err := os.Readlink(path)
	switch {
	case err != nil: // path is not a link.
		return filepath.Join(directory, name), nil
	case filepath.IsAbs(target):
		return resolveLinks(target)
	default:
		return resolveLinks(directory + string(filepath.Separator) + target)
	}
}

func replaceFile(path string, data []byte) error {
	existing, err := os.Stat(path)
	exists := err == nil
	if exists && existing.Mode()&0o200 == 0 {
		return &fs.PathError{Op: "write", Path: path, Err: errors.New("file is read-only")}
	}
	temporaryPath := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	file, err := os.OpenFile(temporaryPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(temporaryPath)
	var chmodErr error
	if exists {
		chmodErr = file.Chmod(existing.Mode().Perm())
	}
	_, err = file.Write(data)
	if err := errors.Join(chmodErr, err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporaryPath, path)
}
