//go:build unix

package supervisor

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// A tree is the connection to the supervisor process of one command.
type tree struct {
	cmd                       *exec.Cmd // the supervisor
	requestPipe, responsePipe *os.File
	responses                 *jsontext.Decoder
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	requestReader, requestWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	responseReader, responseWriter, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requestReader.Close(), requestWriter.Close())
	}
	t := &tree{cmd: cmd, requestPipe: requestWriter, responsePipe: responseReader, responses: jsontext.NewDecoder(responseReader)}
	cmd.Path, cmd.Args = executable, append([]string{programName, cmd.Path}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{requestReader, responseWriter}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // A signal to the caller's group must not end the supervisor.
	err = errors.Join(cmd.Start(), requestReader.Close(), responseWriter.Close())
	if err == nil {
		err = t.readStartResult()
	}
	if err != nil {
		t.kill()
		return nil, err
	}
	return t, nil
}

func (t *tree) readStartResult() error {
	var message string
	if err := json.UnmarshalDecode(t.responses, &message); err != nil {
		return fmt.Errorf("read the supervisor's response: %w", err)
	}
	if message != "" {
		return errors.New(message)
	}
	return nil
}

func (t *tree) wait() ExitStatus {
	status := -ExitStatus(syscall.SIGKILL)
	_ = json.UnmarshalDecode(t.responses, &status) // There is no response if the tree was killed.
	return status
}

func (t *tree) signal(scope Scope, signal syscall.Signal) {
	_, _ = t.requestPipe.Write([]byte{byte(scope), byte(signal)}) // The tree may have been killed.
}

func (t *tree) kill() {
	_ = t.requestPipe.Close()
	_ = t.cmd.Wait()
	_ = t.responsePipe.Close()
}
