package store_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/fake/store"
)

func TestKeyIsEscapedAndLockIsExclusive(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "state")
	first, second := store.New(directory), store.New(directory)
	const key = "../outside"
	require.NoError(t, first.Save(key, 7))
	var value int
	found, err := second.Load(key, &value)
	require.NoError(t, err)
	require.True(t, found)
	require.Equal(t, 7, value)
	keys, err := second.Keys()
	require.NoError(t, err)
	require.Equal(t, []string{key}, keys)

	tryLock := func(s *store.Store) bool {
		locked, err := s.Lock(key)
		require.NoError(t, err)
		return locked
	}
	require.True(t, tryLock(first))
	require.False(t, tryLock(second))
	first.Unlock(key)
	require.True(t, tryLock(second))
	second.Unlock(key)
}

// A stringList is a value whose journal entries are its appended elements.
type stringList []string

func (l *stringList) Replay(entry jsontext.Value) error {
	*l = append(*l, "")
	return json.Unmarshal(entry, &(*l)[len(*l)-1])
}

func appendElement(t *testing.T, s *store.Store, list *stringList, element string) {
	t.Helper()
	*list = append(*list, element)
	require.NoError(t, s.Append("key", element, list))
}

func loadList(t *testing.T, s *store.Store) stringList {
	t.Helper()
	var list stringList
	_, err := s.Load("key", &list)
	require.NoError(t, err)
	return list
}

func TestInterruptedAppendLosesOnlyItsEntry(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "key.json")
	writer, list := store.New(directory), stringList{}
	for _, element := range []string{"a", "b", "é\n"} {
		appendElement(t, writer, &list, element)
	}
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	const prefix = "[\"a\"]\n\"b\""
	require.Equal(t, prefix+"\n\"é\\n\"", string(data))

	for length := len(prefix); length < len(data); length++ {
		require.NoError(t, os.WriteFile(path, data[:length], 0o600))
		restarted := store.New(directory)
		recovered := loadList(t, restarted)
		appendElement(t, restarted, &recovered, "c")
		actual := loadList(t, store.New(directory))
		assert.Empty(t, cmp.Diff(stringList{"a", "b", "c"}, actual), "length %d: -expected +actual", length)
	}
}

func TestAppendAfterAnotherWriterSavesSnapshot(t *testing.T) {
	directory := t.TempDir()
	first, second := store.New(directory), store.New(directory)
	var firstList stringList
	appendElement(t, first, &firstList, "a")
	secondList := loadList(t, second)
	appendElement(t, second, &secondList, "b")
	appendElement(t, first, &firstList, "c")
	assert.Empty(t, cmp.Diff(firstList, loadList(t, second)), "-expected +actual")
}
