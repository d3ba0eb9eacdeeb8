// Package store persists the state of a fake agent across its processes.
package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/agentsim/agentsim/internal/lines"
	"github.com/agentsim/agentsim/internal/recording"
)

// A Store holds an agent's threads or sessions, one file per key, and is shared by all of the
// agent's processes. A file is a JSON snapshot followed by zero or more JSON journal entries.
// Killing a process during a write loses only that write. Writes are not synced, so they survive
// a process crash but not a power failure.
type Store struct {
	dir   string
	locks map[string]*flock.Flock
	sizes map[string]int64 // by key, the valid length of the file when this Store last read or wrote it
}

// New returns the store in dir. The directory is created by the first write or lock.
func New(dir string) *Store {
	return &Store{dir: dir, locks: map[string]*flock.Flock{}, sizes: map[string]int64{}}
}

const (
	// maxNameLength is the file name limit of common file systems, minus room for a suffix.
	maxNameLength = 240
	maxFileSize   = 512 << 20
)

// buildPath escapes key, which may come from a host, so that the path stays inside s.dir.
func (s *Store) buildPath(key, suffix string) string {
	return filepath.Join(s.dir, url.QueryEscape(key)+suffix)
}

// A Checker is a value that [Store.Load] validates after decoding.
type Checker interface{ Check() error }

// A Replayer is a value that can apply the journal entries written by [Store.Append].
type Replayer interface {
	Replay(entry jsontext.Value) error
}

// Load decodes the snapshot of key into value, replays the journal, and reports whether key
// exists. An error includes the file's path.
func (s *Store) Load(key string, value any) (bool, error) {
	path := s.buildPath(key, ".json")
	data, err := lines.ReadFile(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) || len(filepath.Base(path)) > maxNameLength {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	validLength, err := decodeFile(data, value)
	if err != nil {
		return false, fmt.Errorf("%s is corrupt: %w", path, err)
	}
	s.sizes[key] = validLength
	return true, nil
}

// decodeFile decodes data into value, and returns the offset after the last complete JSON value.
// A truncated final entry is the result of an interrupted Append, and is ignored.
func decodeFile(data []byte, value any) (validLength int64, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), recording.WireOptions)
	if err := json.UnmarshalDecode(decoder, value); err != nil {
		return 0, err
	}
	if checker, ok := value.(Checker); ok {
		if err := checker.Check(); err != nil {
			return 0, err
		}
	}
	for {
		validLength = decoder.InputOffset()
		entry, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return validLength, nil
		}
		if err != nil {
			return 0, err
		}
		replayer, ok := value.(Replayer)
		if !ok {
			return 0, fmt.Errorf("unexpected data after offset %d", validLength)
		}
		if err := replayer.Replay(entry); err != nil {
			return 0, fmt.Errorf("journal entry at offset %d: %w", validLength, err)
		}
	}
}

// Save atomically replaces the file of key with a snapshot of value.
func (s *Store) Save(key string, value any) error {
	data, err := json.Marshal(value, recording.WireOptions)
	if err != nil {
		return err
	}
	path := s.buildPath(key, ".json")
	if len(data) > maxFileSize {
		return fmt.Errorf("%s would be larger than %d MiB", path, maxFileSize>>20)
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	temporaryPath := s.buildPath(rand.Text(), ".draft")
	if err := os.WriteFile(temporaryPath, data, 0o600); err != nil {
		return errors.Join(err, os.Remove(temporaryPath))
	}
	s.sizes[key] = int64(len(data))
	return os.Rename(temporaryPath, path)
}

// Append adds entry to the journal of key. value is the state after entry is applied, and is
// saved as a snapshot instead if the file is missing, is full, ends in a truncated entry, or has
// been changed by another process.
func (s *Store) Append(key string, entry any, value Replayer) error {
	data, err := json.Marshal(entry, recording.WireOptions)
	if err != nil {
		return err
	}
	data = append([]byte{'\n'}, data...)
	path := s.buildPath(key, ".json")
	expectedSize, isTracked := s.sizes[key]
	newSize := expectedSize + int64(len(data))
	info, err := os.Stat(path)
	if !isTracked || err != nil || info.Size() != expectedSize || newSize > maxFileSize {
		return s.Save(key, value)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	s.sizes[key] = newSize
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Delete removes key. A missing key is not an error.
func (s *Store) Delete(key string) error {
	delete(s.sizes, key)
	return os.RemoveAll(s.buildPath(key, ".json"))
}

// Keys returns the stored keys.
func (s *Store) Keys() ([]string, error) {
	names, err := fs.Glob(os.DirFS(s.dir), "*.json")
	var keys []string
	for _, name := range names {
		if key, err := url.QueryUnescape(strings.TrimSuffix(name, ".json")); err == nil {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// Lock acquires the lock on key until Unlock is called or the process exits. It reports false if
// another Store holds the lock. Locks are advisory: Load, Save and Append ignore them.
func (s *Store) Lock(key string) (bool, error) {
	if s.locks[key] != nil {
		return true, nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return false, err
	}
	lock := flock.New(s.buildPath(key, ".lock"))
	locked, err := lock.TryLock()
	if locked {
		s.locks[key] = lock
	}
	return locked, err
}

// Unlock releases the lock on key, if s holds it.
func (s *Store) Unlock(key string) {
	if lock := s.locks[key]; lock != nil {
		_ = lock.Close() // Close releases the lock even if it returns an error.
		delete(s.locks, key)
	}
}

// UnlockAll releases every lock that s holds.
func (s *Store) UnlockAll() {
	for key := range s.locks {
		s.Unlock(key)
	}
}
