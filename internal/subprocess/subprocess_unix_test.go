//go:build unix

package subprocess_test

import (
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/internal/subprocess"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestLineIsPendingUntilHandled(t *testing.T) {
	var workers sync.WaitGroup
	defer workers.Wait()
	handlerStarted, handlerReleased := make(chan struct{}), make(chan struct{})
	cat, err := subprocess.Start(exec.CommandContext(t.Context(), "cat"), &workers, func([][]byte) error {
		close(handlerStarted)
		<-handlerReleased
		return nil
	}, func(err error) { assert.NoError(t, err) })
	require.NoError(t, err)
	defer cat.CloseInput()
	assert.False(t, cat.HasPendingData())

	cat.Send([]byte("hello\n"))
	<-handlerStarted
	for range 1000 {
		assert.True(t, cat.HasPendingData())
		runtime.Gosched()
	}
	close(handlerReleased)
	for cat.HasPendingData() {
		runtime.Gosched()
	}
}

func TestSlowReaderReceivesAllOutputOfExitedProcess(t *testing.T) {
	var workers sync.WaitGroup
	var received []string
	started := make(chan *subprocess.Process, 1)
	sh, err := subprocess.Start(exec.CommandContext(t.Context(), "sh", "-c", "echo one; read line; echo two"), &workers, func(batch [][]byte) error {
		if received == nil {
			sh := <-started
			sh.CloseInput()
			<-sh.Exited()
			time.Sleep(1500 * time.Millisecond) // longer than drainTimeout
		}
		received = append(received, string(batch[0]))
		return nil
	}, func(err error) { assert.NoError(t, err) })
	require.NoError(t, err)
	started <- sh
	workers.Wait()
	assert.Equal(t, []string{"one", "two"}, received)
}
