package sim_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsim/agentsim/sim"
)

// ringSize nodes pass a token around a ring. Each hop is one message and one 1 ms timer.
const ringSize = 8

type ringNode struct{ next string }

type token struct{}

func (n *ringNode) Handle(c *sim.Context, msg any) {
	switch msg.(type) {
	case token:
		c.After("the hop", time.Millisecond)
	case sim.Timer:
		c.Send(n.next, token{})
	}
}

func BenchmarkRing(b *testing.B) {
	var w sim.World
	for i := range ringSize {
		name, next := strconv.Itoa(i), strconv.Itoa((i+1)%ringSize)
		w.Members = append(w.Members, sim.Member{Name: name, Node: &ringNode{next}})
		w.Links = append(w.Links, sim.Link{From: name, To: next})
	}
	r := sim.NewRun(w, nil)
	r.SendInput("0", token{})
	b.ResetTimer()
	r.Wait(time.Duration(b.N) * time.Millisecond)
}

// TestRingOnGoroutines is the goroutine baseline for BenchmarkRing. testing/synctest cannot run in a benchmark,
// so the test logs the time per hop.
func TestRingOnGoroutines(t *testing.T) {
	hops := 1000
	if testing.Verbose() {
		hops = 1_000_000
	}
	realStartTime := time.Now()
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var links [ringSize]chan int
		for i := range links {
			links[i] = make(chan int, 1)
		}
		for i := range links {
			go func() {
				defer close(links[(i+1)%ringSize])
				for hop := range links[i] {
					if hop == hops {
						return
					}
					time.Sleep(time.Millisecond)
					links[(i+1)%ringSize] <- hop + 1
				}
			}()
		}
		links[0] <- 0
		time.Sleep(time.Duration(hops) * time.Millisecond)
		synctest.Wait()
		if time.Since(start) != time.Duration(hops)*time.Millisecond || len(links[hops%ringSize]) > 0 {
			t.Errorf("the token did not complete %d hops", hops)
		}
	})
	t.Logf("%d ns per hop", time.Since(realStartTime).Nanoseconds()/int64(hops))
}
