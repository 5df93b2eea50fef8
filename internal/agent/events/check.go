package events

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/textutil"
)

// Transcript is what the agent said in a run that finished.
type Transcript struct {
	// Texts holds each piece of text that is not blank, in order.
	Texts []string
	// Answer is the text of the last step that had any.
	Answer string
}

// Check reads a whole stream and refuses one that does not show a finished run. An agent's exit
// status says too little: OpenCode exits 0 when it runs out of tokens or is denied a permission.
func Check(stream []byte) (Transcript, error) {
	var c checker
	number := 0
	for line := range bytes.Lines(stream) {
		number++
		line = bytes.TrimSpace(line)
		if len(line) == 0 || (line[0] != '{' && line[0] != '[') {
			continue // a runner's chatter
		}
		var event Event
		if err := json.Unmarshal(line, &event); err != nil {
			return Transcript{}, fmt.Errorf("line %d is not an event: %w", number, err)
		}
		if err := c.take(event); err != nil {
			return Transcript{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch {
	case !c.stopped:
		return Transcript{}, errors.New(`the stream does not end with a "stop" event`)
	case len(c.Texts) == 0:
		return Transcript{}, errors.New("the agent stopped without any text")
	}
	c.Answer = strings.Join(c.Texts[c.answerStart:], "\n")
	return c.Transcript, nil
}

type checker struct {
	Transcript
	stopped     bool // nothing has happened since a stop
	stepStart   int  // where the texts of this step begin
	answerStart int  // and those of the last step that had any
}

func (c *checker) take(event Event) error {
	switch part := event.Part; event.Type {
	case TypeError:
		if event.Error == nil {
			return errors.New("the agent reported an error")
		}
		return fmt.Errorf("the agent reported %w", event.Error)
	case TypeStepStart:
		c.stopped = false
	case TypeText:
		c.stopped = false
		if strings.TrimSpace(part.Text) != "" {
			c.Texts, c.answerStart = append(c.Texts, part.Text), c.stepStart
		}
	case TypeToolUse:
		c.stopped = false
		return checkTool(part)
	case TypeStepFinish:
		c.stopped, c.stepStart = part.Reason == ReasonStop, len(c.Texts)
		if !c.stopped && part.Reason != ReasonToolCalls {
			return fmt.Errorf("a step ended for the reason %q", part.Reason)
		}
	}
	return nil
}

func checkTool(part Part) error {
	state := cmp.Or(part.State, &State{})
	output := cmp.Or(state.Output, state.Error)
	if state.Status == StatusCompleted {
		exit, _ := strconv.Atoi(string(state.Metadata.Exit))
		switch {
		case state.Metadata.Exit == nil, string(state.Metadata.Exit) == "0":
			return nil
		case exit == 1 && misplacedComment(output), exit > 0 && patterns().shellSyntax.MatchString(output):
			// Neither slip did anything, and the model can mend both.
			return nil
		}
	}
	return fmt.Errorf("the tool %q failed: %.300s", part.Tool, textutil.OneLine(output))
}

func misplacedComment(output string) bool {
	p := patterns()
	return p.misplaced.MatchString(output) || p.refused.MatchString(output) && p.subject.MatchString(output) && p.place.MatchString(output)
}

type exceptions struct{ shellSyntax, misplaced, refused, subject, place *regexp.Regexp }

var patterns = sync.OnceValue(func() exceptions {
	return exceptions{
		shellSyntax: regexp.MustCompile(`(?i)unexpected EOF while looking for matching|syntax error near unexpected token`),
		misplaced:   regexp.MustCompile(`(?i)comment\s+(position|line)\s+(is|was)\s+(invalid|unresolvable|not part of the diff)`),
		refused:     regexp.MustCompile(`(?i)(HTTP |"status": ?")422\b|unprocessable entity`),
		subject:     regexp.MustCompile(`(?i)comment|review|pull request`),
		place:       regexp.MustCompile(`(?i)(\b|_)(position|line|side|diff.hunk)\b|thread\.path`),
	}
})
