package conform

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentsim/agentsim/internal/recording"
)

func (r *replay) addDifference(format string, args ...any) {
	if r.differences == nil {
		r.firstMismatchIndex = len(r.decisions)
	}
	r.differences = append(r.differences, Difference{Line: r.lineNumber, Text: fmt.Sprintf(format, args...)})
}

func (r *replay) reportDivergence(realOutput string) error {
	fakeOutput := "nothing"
	if len(r.unmatchedFrames) > 0 {
		fakeOutput = r.unmatchedFrames[0].name + " " + abbreviateJSON(decodeFrameOrText(r.unmatchedFrames[0].line))
	} else if child := r.getLatestFake(); child.hasExited() {
		fakeOutput = fmt.Sprintf("exit %d %s", child.exitCode, getFirstLine(child.stderr.String()))
	}
	r.addDifference("real: %s; fake: %s", realOutput, fakeOutput)
	return errDiverged
}

// decodeFrameOrText returns line as a decoded JSON object, or as a string if it is not an object.
func decodeFrameOrText(line []byte) any {
	if frame, ok := decodeJSON(line).(map[string]any); ok {
		return frame
	}
	return string(line)
}

func (r *replay) expectOutput(ctx context.Context, line []byte) error {
	name, isFrame := r.realNamer.Name(recording.Out, line)
	if r.isIgnored(name) {
		return nil
	}
	r.expectedFrame = r.realSubagents.newFrame(name, line)
	r.expectedFrame.line = []byte(r.matcher.translateIDs(string(line)))
	for {
		index, isBlocked := r.findMatchIndex(r.expectedFrame)
		if index >= 0 && !isBlocked {
			r.compareOutput(name, isFrame, line, r.unmatchedFrames[index].line)
			r.removeMatchedFrame(index)
			return nil
		}
		moved, err := false, error(nil)
		if !isBlocked {
			moved, err = r.advanceOneMove(ctx, true)
		}
		if err != nil {
			return err
		}
		if !moved {
			return r.reportDivergence(name + " " + abbreviateJSON(decodeFrameOrText(line)))
		}
	}
}

func (r *replay) compareOutput(name string, isFrame bool, realLine, fakeLine []byte) {
	switch {
	case !isFrame && !r.matcher.isEquivalentText(string(realLine), string(fakeLine)):
		r.addDifference("%s: real %q, fake %q", name, realLine, fakeLine)
	case !isFrame, recording.Matches(r.catalogResponses, name) && !strings.HasSuffix(name, ":error"):
	default:
		for _, difference := range r.matcher.compareFrames(realLine, fakeLine) {
			r.addDifference("%s %s", name, difference)
		}
	}
}

func (r *replay) expectExit(ctx context.Context, code int) error {
	child := r.getLatestFake()
	for len(r.pendingInputs) > 0 {
		if in := r.pendingInputs[0]; in.Note().Event == recording.Kill && !in.afterIdle {
			r.unmatchedFrames = nil // The signal interrupted a group of frames that the fake writes atomically.
		}
		if _, err := r.advanceOneMove(ctx, false); err != nil {
			return err
		}
	}
	for moved := true; moved && !child.hasExited() && len(r.unmatchedFrames) == 0; {
		var err error
		if moved, err = r.advanceOneMove(ctx, true); err != nil {
			return err
		}
	}
	if len(r.unmatchedFrames) > 0 || !child.hasExited() {
		return r.reportDivergence(fmt.Sprintf("exit %d", code))
	}
	r.transcript = append(r.transcript, fmt.Sprintf("exit %d", child.exitCode))
	if child.exitCode != code {
		r.addDifference("exit status: real %d, fake %d", code, child.exitCode)
	}
	realStderr, fakeStderr := getFirstLine(r.realStderr), getFirstLine(child.stderr.String())
	if code > 0 && !r.matcher.isEquivalentText(realStderr, fakeStderr) {
		r.addDifference("stderr: real %q, fake %q", realStderr, fakeStderr)
	}
	return nil
}
