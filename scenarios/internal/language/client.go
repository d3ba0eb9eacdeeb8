package language

import (
	"slices"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/scenarios/observe"
)

func newInputVerb(keyword, help string, input client.Input) verb {
	return newActionVerb("CLIENT "+keyword, help, func(runner *Runner, name string) bool { return runner.SendInput(name, input) })
}

// newScreenInputVerb returns a verb whose input depends on the screen. The step is not enabled if findInput returns nil.
func newScreenInputVerb(keyword, help string, findInput func(*screen.Screen) client.Input) verb {
	return newActionVerb("CLIENT "+keyword, help, func(runner *Runner, name string) bool {
		input := findInput(runner.Screen(name))
		return input != nil && runner.SendInput(name, input)
	})
}

func newTextInputVerb(keyword, help string, input func(text string) client.Input) verb {
	return verb{pattern: "CLIENT " + keyword, args: "TEXT", help: help, compile: func(p *parser) func(*Runner) bool {
		text := p.parseMessage()
		name, in := p.subject, input(text)
		p.sentTexts = append(p.sentTexts, text)
		return func(runner *Runner) bool { return runner.SendInput(name, in) }
	}}
}

func findRowInput(match func(screen.Row) bool, input func(screen.Row) client.Input) func(*screen.Screen) client.Input {
	return func(s *screen.Screen) client.Input {
		for _, rows := range [][]screen.Row{s.Rows(), s.Local} {
			if index := slices.IndexFunc(rows, match); index >= 0 {
				return input(rows[index])
			}
		}
		return nil
	}
}

func findPromptInput(input func(screen.Row) client.Input) func(*screen.Screen) client.Input {
	return findRowInput(func(row screen.Row) bool { return row.Pending }, input)
}

func findCardInput(input func(key string) client.Input) func(*screen.Screen) client.Input {
	return func(s *screen.Screen) client.Input {
		if len(s.Cards) == 0 {
			return nil
		}
		return input(s.Cards[0].Key)
	}
}

var clientVerbs = []verb{
	newTextInputVerb("send", "Sends a message. While a turn runs, that is a steer.", func(text string) client.Input { return client.Send{Text: text} }).withAction(Send),
	newTextInputVerb("queue", "Sends a message that becomes a card if the chat is busy.", func(text string) client.Input {
		return client.Send{Text: text, Queue: true}
	}).withAction(Queue),
	newInputVerb("compact", "Sends /compact.", client.Send{Text: "/compact"}),
	newTextInputVerb("type", "Adds to the draft in the composer.", func(text string) client.Input { return client.Type{Text: text} }),
	newInputVerb("attach", "Adds an image to the draft.", client.Type{Images: 1}),
	newScreenInputVerb("submit", "Sends the draft.", func(s *screen.Screen) client.Input {
		if s.Composer == "" {
			return nil
		}
		return client.Send{Text: s.Composer, FromComposer: true}
	}),
	newInputVerb("stop", "Presses Stop.", client.Stop{}).withAction(Stop),
	newInputVerb("stop-turn", "Sends a Stop that names the running turn.", client.Stop{Named: true}),
	newScreenInputVerb("retry", "Presses the first Retry.", findRowInput(func(row screen.Row) bool { return row.Retry },
		func(row screen.Row) client.Input { return client.Retry{Key: row.Key} })).withAction(Retry),
	newScreenInputVerb("answer", "Approves or answers the oldest pending prompt.", findPromptInput(func(row screen.Row) client.Input { return client.Answer{Key: row.Key} })).withAction(Answer),
	newScreenInputVerb("decline", "Declines the oldest pending prompt.", findPromptInput(func(row screen.Row) client.Input { return client.Answer{Key: row.Key, Decline: true} })).withAction(Decline),
	newScreenInputVerb("cancel", "Presses the Cancel of the oldest pending prompt.", findPromptInput(func(row screen.Row) client.Input { return client.Cancel{Key: row.Key, Turn: row.Turn} })),
	newInputVerb("stop-task", "Stops the oldest background task.", client.StopTask{}),
	newInputVerb("stop-tasks", "Stops every background task.", client.StopTask{All: true}),
	newScreenInputVerb("send-now", "Sends the first card now.", findCardInput(func(key string) client.Input { return client.SendCard{Key: key} })),
	newScreenInputVerb("delete-card", "Withdraws the first queued message.", findCardInput(func(key string) client.Input { return client.DeleteCard{Key: key} })).withAction(Withdraw),
	newInputVerb("resume-queue", "Resumes the paused queue.", client.ResumeQueue{}),
	newInputVerb("continue", "Presses Continue.", client.Continue{}).withAction(Continue),
	newInputVerb("resume-chats", "Accepts the dialog that offers to resume interrupted chats.", client.ResumeChats{}),
	newInputVerb("rewind", "Drops the latest turn (Codex).", client.Rewind{}),
	newInputVerb("close", "Closes the chat, which terminates its agent, and reopens it.", client.Close{}),
	newInputVerb("load-older", "Loads the previous page of history.", client.LoadOlder{}),
	newInputVerb("hide", "Switches to another chat.", client.Show(false)),
	newInputVerb("show", "Switches back to this chat.", client.Show(true)),
	newActionVerb("CLIENT relaunch", "Kills the client's app and restarts it.", func(runner *Runner, name string) bool { return runner.Crash(name) && runner.Start(name, nil) }),
	newActionVerb("CLIENT upgrade", "Restarts an old client as the current version of its kind.", func(runner *Runner, name string) bool {
		return runner.Crash(name) && runner.Start(name, client.Upgrade{})
	}),
	newActionVerb("CLIENT disconnect", "Disconnects the client from the host, dropping messages in flight.", func(runner *Runner, name string) bool {
		runner.Observe(observe.LinkFault)
		runner.Disconnect(name, world.Host)
		return true
	}).withAction(Disconnect),
	newActionVerb("CLIENT reconnect", "Reconnects the client to the host.", func(runner *Runner, name string) bool {
		runner.Reconnect(name, world.Host)
		return true
	}).withAction(Reconnect),
}
