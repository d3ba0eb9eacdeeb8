package ctl

import (
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newTestRecorder(t *testing.T, dir Dir) *Recorder {
	t.Helper()
	recorder, err := NewRecorder(dir, "toy")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, recorder.Close()) })
	return recorder
}

func writeEntry(t *testing.T, recorder *Recorder, entry Entry) {
	t.Helper()
	recorder.Add(&entry)
	_, err := recorder.Flush()
	require.NoError(t, err)
}

func TestReadRecordMergesProcessesByTimestamp(t *testing.T) {
	dir := Dir(t.TempDir())
	for _, content := range []string{
		`{"process":1,"micros":1,"name":"a"}` + "\n" + `{"process":1,"micros":4,"name":"c"}` + "\n" + `{"truncated`,
		`{"process":2,"micros":2,"name":"b"}` + "\n" + `{"process":2,"micros":1,"name":"process:exit"}` + "\n",
	} {
		_, err := newTestRecorder(t, dir).file.WriteString(content)
		require.NoError(t, err)
	}
	var actual []string
	require.NoError(t, dir.ReadRecord(func(entry Entry) bool {
		actual = append(actual, entry.Name)
		return true
	}))
	assert.Empty(t, cmp.Diff([]string{"a", "b", Exited, "c", Exited}, actual), "-expected +actual")
}

func TestObserveRetainsNoEntries(t *testing.T) {
	const entrySize, entryCount = 1 << 20, 32
	dir := Dir(t.TempDir())
	recorder := newTestRecorder(t, dir)
	for range entryCount {
		writeEntry(t, recorder, Entry{Name: "out:text", Text: strings.Repeat("x", entrySize)})
	}
	var stats runtime.MemStats
	for entry, err := range dir.Observe(t.Context()) {
		require.NoError(t, err)
		if entry.Name == Exited {
			runtime.GC()
			runtime.ReadMemStats(&stats)
			break
		}
	}
	assert.Less(t, stats.HeapAlloc, uint64(entrySize*entryCount/2))
}

func TestLaunchDoesNotWaitForASuspendedObserver(t *testing.T) {
	dir := Dir(t.TempDir())
	// A socket that never accepts is equivalent to a suspended process.
	observer, err := listen(dir, "watch", observerPrefix+"1")
	require.NoError(t, err)
	defer observer.Close()
	server := &Server{Identity: Status{Process: 1}}
	require.NoError(t, server.Listen(dir))
	defer server.Close()
	server.AwaitControllers()
	server.mu.Lock()
	defer server.mu.Unlock()
	require.Len(t, server.peers, 1)
	assert.False(t, server.peers[0].isActive.Load(), "Close must not wait for an observer")
}
