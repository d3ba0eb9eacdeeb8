package ctl

import "time"

const (
	lingerPrefix = "linger-"
	// maxLinger is the timeout of a wait for the next launch.
	maxLinger = time.Minute
)

// ListenForNextLaunch returns a function that waits for the next launch, or for [Dir.EndLingering].
func (d Dir) ListenForNextLaunch() (func(cancel <-chan struct{}), error) {
	s, err := listen(d, "watch", lingerPrefix+newShortID())
	if err != nil {
		return nil, err
	}
	return func(cancel <-chan struct{}) {
		accepted := make(chan struct{})
		go func() {
			defer close(accepted)
			if conn, err := s.Accept(); err == nil {
				_ = conn.Close()
			}
		}()
		select {
		case <-accepted:
		case <-cancel:
		case <-time.After(maxLinger):
		}
		_ = s.Close()
		<-accepted
	}, nil
}

// EndLingering ends the waits of linger-after-signal and exit-pipe-held, and returns their number.
func (d Dir) EndLingering() int {
	conns, _ := dialAll(d, "watch", lingerPrefix) // An unreadable directory has no reachable sockets.
	return closeAll(conns)
}
