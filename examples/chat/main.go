// Command chat is a terminal chat for Codex with a deliberate bug, which docs/tutorial.md reproduces.
//
//	chat codex app-server
//
// Each line of input is a message. The outbox sends one message at a time, and sends the next when the
// agent echoes the previous one. If the agent exits before an echo, the outbox blocks forever.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
)

type object = map[string]any

type frame struct {
	Method string
	Result struct{ Thread struct{ ID string } }
	Params struct {
		Item struct{ Type string }
	}
}

type chat struct {
	agent        *exec.Cmd // nil until the first message
	stdin        io.WriteCloser
	decoder      *json.Decoder
	requestCount int
	threadID     string
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: chat COMMAND...")
	}
	var c chat
	blocked := false
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		blocked = blocked || !c.sendMessage(input.Text())
		if blocked {
			fmt.Println(">", input.Text(), "[Sending…]")
		} else {
			fmt.Println(">", input.Text())
		}
	}
	if c.agent != nil {
		_ = c.stdin.Close()
		_ = c.agent.Wait()
	}
}

// sendMessage sends text, and reports whether the agent echoed it.
func (c *chat) sendMessage(text string) bool {
	if c.agent == nil {
		c.launchAgent()
	}
	params := object{"threadId": c.threadID, "input": []object{{"type": "text", "text": text}}}
	c.sendRequest("turn/start", params) // During a turn, Codex treats turn/start as a steer.
	return c.waitForFrame(func(f frame) bool { return f.Method == "item/completed" && f.Params.Item.Type == "userMessage" })
}

func (c *chat) launchAgent() {
	c.agent = exec.Command(os.Args[1], os.Args[2:]...)
	c.agent.Stderr = os.Stderr
	c.stdin, _ = c.agent.StdinPipe()
	output, _ := c.agent.StdoutPipe()
	if err := c.agent.Start(); err != nil {
		log.Fatal(err)
	}
	c.decoder = json.NewDecoder(output)
	c.sendRequest("initialize", object{"clientInfo": object{"name": "chat", "version": "1"}})
	c.sendRequest("thread/start", object{})
	c.waitForFrame(func(f frame) bool {
		c.threadID = f.Result.Thread.ID
		return c.threadID != ""
	})
}

func (c *chat) sendRequest(method string, params object) {
	c.requestCount++
	_ = json.NewEncoder(c.stdin).Encode(object{"id": c.requestCount, "method": method, "params": params})
}

// waitForFrame reads frames until isMatch returns true. It returns false if the agent exits first.
func (c *chat) waitForFrame(isMatch func(frame) bool) bool {
	for {
		var f frame
		if c.decoder.Decode(&f) != nil {
			return false
		}
		if isMatch(f) {
			return true
		}
	}
}
