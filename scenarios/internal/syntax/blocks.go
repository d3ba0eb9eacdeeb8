package syntax

import (
	"slices"
	"strings"
	"unicode"
)

func (f *File) parseStatements() error {
	var block *Statement
	for index, statementCount := 0, 0; index < len(f.Lines); index++ {
		s, err := f.parseStatement(index + 1)
		if err != nil {
			return err
		}
		if s.Words == nil {
			continue
		}
		statementCount++
		if statementCount > MaxStatements {
			return f.Errorf(s.Line, "Split the file.", "the file has more than %d statements", MaxStatements)
		}
		if s.HasBlock() {
			f.readBlock(&s)
			index = s.LastLine - 1
		}
		block, err = f.addStatement(block, s)
		if err != nil {
			return err
		}
	}
	if block != nil {
		return f.Errorf(block.Line, `Add "end" after its last step.`, "this %s block is never closed", block.Keyword(0))
	}
	return nil
}

// HasBlock reports whether the indented lines below s belong to it.
func (s Statement) HasBlock() bool {
	lastWord := s.Keyword(len(s.Words) - 1)
	return lastWord == "screen" || s.Keyword(0) == "expect" && slices.Contains([]string{"rows", "history", "requests"}, lastWord)
}

// addStatement appends s to block, or to f if block is nil, and returns the block that is open afterwards.
func (f *File) addStatement(block *Statement, s Statement) (*Statement, error) {
	keyword := s.Keyword(0)
	isBlockKeyword := slices.Contains([]string{"race", "order", "meanwhile", "end"}, keyword)
	switch {
	case isBlockKeyword && (len(s.Words) > 1 || s.With != nil):
		return nil, f.Errorf(s.Line, "Put the rest on the next line.", "%q must be on a line of its own", keyword)
	case keyword == "race" || keyword == "order":
		if block != nil {
			return nil, f.Errorf(s.Line, `Close the first block with "end".`, "blocks cannot be nested")
		}
		s.Threads = [][]Statement{nil}
		return &s, nil
	case keyword == "meanwhile" && block != nil && block.Keyword(0) == "race":
		block.Threads = append(block.Threads, nil)
	case keyword == "end" && block != nil:
		block.LastLine = s.Line
		f.Statements = append(f.Statements, *block)
		return nil, nil //nolint:nilnil // No block is open.
	case isBlockKeyword:
		return nil, f.Errorf(s.Line, `Open a block with "race".`, "%q belongs in a race block", keyword)
	case block != nil:
		last := &block.Threads[len(block.Threads)-1]
		*last = append(*last, s)
	default:
		f.Statements = append(f.Statements, s)
	}
	return block, nil
}

func (f *File) readBlock(s *Statement) {
	indent := GetIndent(f.Lines[s.Line-1])
	for index := s.Line; index < len(f.Lines); index++ {
		line := normalizeSpaces(strings.TrimSpace(f.Lines[index]))
		switch {
		case line == "" || line[0] == '#':
		case measureIndent(GetIndent(f.Lines[index])) <= measureIndent(indent):
			return
		default:
			s.Block, s.LastLine = append(s.Block, line), index+1
		}
	}
}

// GetIndent returns the leading white space of line.
func GetIndent(line string) string {
	return line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
}

func measureIndent(indent string) int { return len([]rune(indent)) + 7*strings.Count(indent, "\t") }
