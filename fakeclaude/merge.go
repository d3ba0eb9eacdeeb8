package fakeclaude

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/wire"
)

// mergeMessages combines batch into one message (REAL-7), which has the last non-empty uuid. Its content
// is a string if every content in batch is a string, and otherwise the concatenated blocks.
func mergeMessages(batch []queueEntry) wire.Message {
	merged := batch[len(batch)-1].Message
	if len(batch) == 1 {
		return merged
	}
	var blocks []any
	var texts, blockTexts []string
	allStrings := true
	for i, e := range batch {
		merged.UUID = cmp.Or(e.UUID, merged.UUID)
		allStrings = allStrings && e.hasStringContent()
		texts = append(texts, e.Text)
		entryBlocks := e.listContentBlocks()
		for j, block := range entryBlocks {
			var mergedBlock any = wire.JSON(block.Raw)
			if text := block.Get("text").Str; block.Get("type").Str == "text" {
				if j == len(entryBlocks)-1 && i < len(batch)-1 {
					text += "\n"
					mergedBlock = newTextBlock(text)
				}
				blockTexts = append(blockTexts, text)
			}
			blocks = append(blocks, mergedBlock)
		}
	}
	if allStrings {
		merged.Text = strings.Join(texts, "\n")
		merged.Content = wire.Marshal(merged.Text)
	} else {
		merged.Text, merged.Content = strings.Join(blockTexts, "\n"), wire.Marshal(blocks)
	}
	return merged
}

// hasStringContent reports whether e.Content is a string rather than a list of blocks.
func (e queueEntry) hasStringContent() bool { return strings.HasPrefix(string(e.Content), `"`) }

func (e queueEntry) listContentBlocks() []gjson.Result {
	if content := parseJSON(e.Content); content.IsArray() && content.Get("0").Exists() {
		return content.Array()
	}
	return []gjson.Result{parseJSON(wire.Marshal(newTextBlock(e.Text)))}
}

func newTextBlock(text string) object { return object{"type": "text", "text": text} }
