// Command sdk-go is a driver for github.com/severity1/claude-agent-sdk-go: it uses one client, and sends one message at a time.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"

	claude "github.com/severity1/claude-agent-sdk-go"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

func writeReport(r driver.Report) {
	line, _ := json.Marshal(r)
	fmt.Println(string(line))
}

func main() {
	ctx := context.Background()
	client, isConnected := claude.NewClient(), false
	var isStopped, needsReconnect atomic.Bool
	writeReport(driver.Report{Event: driver.Ready, Traits: []driver.Trait{driver.Recovers}})
	for decoder := json.NewDecoder(os.Stdin); decoder.More(); {
		var c driver.Command
		if decoder.Decode(&c) != nil {
			return
		}
		if c.Op == driver.Stop {
			isStopped.Store(true)
			needsReconnect.Store(true) // Interrupt sends SIGINT, which terminates the process.
			_ = client.Interrupt(ctx)
			continue
		}
		isStopped.Store(false)
		if needsReconnect.Swap(false) || !isConnected {
			_ = client.Disconnect()
			isConnected = client.Connect(ctx) == nil // If Connect fails, Query returns an error.
		}
		err := client.Query(ctx, c.Text)
		go func() {
			end := driver.Report{Event: driver.End, ID: c.ID, Outcome: driver.Completed}
			if err == nil {
				err = waitForResult(ctx, client.ReceiveResponse(ctx))
			}
			if err != nil && isStopped.Load() {
				end.Outcome = driver.Stopped
			} else if err != nil {
				end.Outcome, end.Text = driver.Failed, err.Error()
				needsReconnect.Store(true)
			}
			writeReport(end)
		}()
	}
}

func waitForResult(ctx context.Context, response claude.MessageIterator) error {
	for {
		message, err := response.Next(ctx)
		if result, ok := message.(*claude.ResultMessage); ok && result.IsError {
			return fmt.Errorf("agent returned an error result with subtype %q", result.Subtype)
		} else if ok || err != nil {
			return err
		}
	}
}
