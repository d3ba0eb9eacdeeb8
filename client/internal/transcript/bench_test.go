package transcript_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/agentsim/agentsim/client/internal/transcript"
)

// Each pattern returns a few items in the ten rows after n. A benchmark chat repeats one pattern.
var patterns = []struct {
	name  string
	hosts []hostVersions
	items func(n int, id string) []fixture
}{
	{"no-stopped-sends", []hostVersions{current, oldest}, func(n int, id string) []fixture {
		return []fixture{newAcceptedSend(n+1, "a"+id), newCompletedTurn(n+2, "T"+id, "a"+id), newReply(n+3, "T"+id, "one"+id), newReply(n+4, "T"+id, "two"+id)}
	}},
	{"standalone", []hostVersions{current, upgraded, released}, func(n int, id string) []fixture {
		return []fixture{newAcceptedSend(n+1, "a"+id), newCancelledTurn(n+2, "T"+id, "a"+id), newStoppedSend("b"+id, n+3, 0, n+4), newStopStatus(n+5, "T"+id)}
	}},
	{"openers", []hostVersions{current, upgraded, noFields, released}, func(n int, id string) []fixture {
		return []fixture{newStoppedSend("a"+id, n+1, n+2, n+5).withAnsweredIn("start", "T"+id), newCancelledTurn(n+3, "T"+id, "k"+id), newStopStatus(n+4, "T"+id)}
	}},
	{"unclaimed-turns", []hostVersions{upgraded, released}, func(n int, id string) []fixture {
		return []fixture{newStoppedSend("a"+id, n+1, 0, n+2), newCompletedTurn(n+3, "T"+id, "k"+id), newReply(n+4, "T"+id, "one"+id)}
	}},
	{"empty-turns", []hostVersions{current}, func(n int, id string) []fixture {
		return []fixture{newAcceptedSend(n+1, "a"+id), newCutTurn(n+2, "T"+id, "a"+id)}
	}},
	{"failed-copies", []hostVersions{current, released}, func(n int, id string) []fixture {
		return []fixture{newFailedSend("a"+id, n+1, n+2).withText("again"), newStoppedSend("b"+id, n+3, 0, n+4).withText("again"), newFailedSend("c"+id, n+5, n+6)}
	}},
}

// BenchmarkDraw reports the time of Render per item, which should be independent of the chat's length (PLACE-17).
func BenchmarkDraw(b *testing.B) {
	for _, pattern := range patterns {
		for _, host := range pattern.hosts {
			for _, size := range []int{1000, 10_000, 100_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", pattern.name, hostNames[host], size), func(b *testing.B) {
					var journal []fixture
					for n := 0; len(journal) < size; n += 10 {
						journal = append(journal, pattern.items(n, strconv.Itoa(n))...)
					}
					chat := loadChat(journal, host, 0)
					for b.Loop() {
						transcript.Render(chat, desktop, now)
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(journal)), "ns/item")
				})
			}
		}
	}
}
