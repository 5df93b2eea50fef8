package inference

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
)

// script hands out the world's turns. It takes no lock, so a long prompt holds up no other agent.
type script struct {
	turns []turn
	head  func(repo, branch string) (string, error)
	// asides counts the replies that used no turn.
	asides atomic.Int64
}

type turn struct {
	*fixtures.Turn
	fired atomic.Int64
	spent atomic.Bool
}

func newScript(turns []fixtures.Turn, head func(repo, branch string) (string, error)) *script {
	s := &script{turns: make([]turn, len(turns)), head: head}
	for i := range turns {
		s.turns[i].Turn = &turns[i]
	}
	return s
}

// replyTo returns the model's reply, within the request's own limits and with any fault applied.
func (q *request) replyTo(c *conversation) (*reply, *refusal) {
	var r *reply
	switch {
	case q.isProbe():
		r = q.script.aside("pong")
	case c.asksForTitle():
		r = q.script.aside("Scripted session")
	default:
		var err error
		if r, err = q.script.next(q.model, c, !q.spoilsReply()); err != nil {
			return nil, unanswered(err)
		}
	}
	r.input = c.tokens()
	r.stopAt(c.stops)
	if c.maxTokens != 0 && r.outputTokens() > c.maxTokens {
		r.limit(c.maxTokens)
	}
	q.spoil(r)
	return r, nil
}

func (s *script) aside(text string) *reply {
	return &reply{id: newID("aside", int(s.asides.Add(1))), text: text}
}

// next returns the reply of the first turn that is left for a conversation.
// Unless spend is set, the turn stays for the next request.
func (s *script) next(model string, c *conversation, spend bool) (*reply, error) {
	for i := range s.turns {
		t := &s.turns[i]
		if t.spent.Load() || s.unmet(t.When, model, c) != "" {
			continue
		}
		r, err := s.play(t.Turn, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Position, err)
		}
		if spend && !t.Repeat && t.spent.Swap(true) {
			continue // another request took it meanwhile
		}
		r.id = newID(newID("turn", i), int(t.fired.Add(1)))
		for j := range r.calls {
			r.calls[j].id = newID(r.id, j)
		}
		return r, nil
	}
	return nil, s.exhausted(model, c)
}

// unmet says which condition keeps a turn from a conversation, or returns "".
func (s *script) unmet(when fixtures.When, model string, c *conversation) string {
	if when == (fixtures.When{}) {
		return ""
	}
	prompt, promptErr := s.expand(when.Prompt)
	result, resultErr := s.expand(when.Result)
	isModel, _ := path.Match(when.Model, model) // the world has checked the pattern
	switch err := cmp.Or(promptErr, resultErr); {
	case err != nil:
		return err.Error()
	case when.Model != "" && !isModel:
		return fmt.Sprintf("the model is %q, not %q", model, when.Model)
	case prompt != "" && !holds(c.prompt(), prompt):
		return fmt.Sprintf("the prompt lacks %q", prompt)
	case result != "" && !holds(c.latestResults(), result):
		return fmt.Sprintf("the latest tool results lack %q", result)
	}
	return ""
}

// play checks a turn against the conversation, and returns its reply without ids.
func (s *script) play(t *fixtures.Turn, c *conversation) (*reply, error) {
	var errs []error
	expand := func(text string) string {
		text, err := s.expand(text)
		if err != nil {
			errs = append(errs, err)
		}
		return text
	}
	for _, want := range t.Expect {
		if want = expand(want); len(errs) == 0 && !holds(c.parts, want) {
			return nil, fmt.Errorf("the turn expects %q, which the request lacks\n%s", want, c.transcript(want))
		}
	}
	r := &reply{thought: expand(t.Think)}
	if t.Say != nil {
		r.text = expand(*t.Say)
	}
	for _, call := range t.Calls {
		r.calls, r.finish = append(r.calls, toolCall{tool: call.Tool, args: expand(string(call.Args))}), finishCalls
	}
	switch t.Finish {
	case fixtures.FinishLength:
		r.finish = finishLength
	case fixtures.FinishFiltered:
		r.finish = finishFiltered
	}
	if err := c.rulesOut(r); err != nil && !t.Disobey {
		return nil, fmt.Errorf("%w; if that is meant, give the turn `disobey: true`", err)
	}
	return r, cmp.Or(errs...)
}

// rulesOut returns why no real model would give this reply to the conversation, or nil.
func (c *conversation) rulesOut(r *reply) error {
	for _, call := range r.calls {
		switch {
		case !slices.Contains(c.tools, call.tool):
			return fmt.Errorf("the turn calls the tool %q, which the request does not offer%s", call.tool, suggest.Hint(call.tool, c.tools))
		case c.choice.none || len(c.choice.only) > 0 && !slices.Contains(c.choice.only, call.tool):
			return fmt.Errorf("the turn calls the tool %q, which the request's tool choice forbids", call.tool)
		}
	}
	switch {
	case c.choice.required && r.finish == finishStop:
		return errors.New("the turn calls no tool, and the request's tool choice requires one")
	case c.choice.single && len(r.calls) > 1:
		return fmt.Errorf("the turn makes %d calls, and the request turns parallel calls off", len(r.calls))
	}
	return nil
}

// expand replaces each ${repeat:N:CHARACTER} and ${sha:REPO:BRANCH} in text.
func (s *script) expand(text string) (string, error) {
	text = fixtures.Repetition.ReplaceAllStringFunc(text, func(repetition string) string {
		parts := fixtures.Repetition.FindStringSubmatch(repetition)
		count, _ := strconv.Atoi(parts[1]) // it is digits
		return strings.Repeat(parts[2], count)
	})
	if !strings.Contains(text, "${sha:") {
		return text, nil
	}
	if s.head == nil {
		return "", errors.New("${sha:...} needs the GitHub stub, and this model stub is linked to none")
	}
	var failed error
	text = fixtures.HeadReference.ReplaceAllStringFunc(text, func(reference string) string {
		names := fixtures.HeadReference.FindStringSubmatch(reference)
		sha, err := s.head(names[1], names[2])
		if err != nil {
			failed = fmt.Errorf("%s: %w", reference, err)
		}
		return sha
	})
	return text, failed
}

func (s *script) exhausted(model string, c *conversation) error {
	const maxListed = 5
	var left []string
	for i := range s.turns {
		if t := &s.turns[i]; !t.spent.Load() && len(left) < maxListed {
			left = append(left, fmt.Sprintf("\n  %s: %s", t.Position, s.unmet(t.When, model, c)))
		}
	}
	reason := "no turn that is left matches the request:" + strings.Join(left, "")
	if len(s.turns) == 0 {
		reason = "the world has no `model` turns"
	} else if len(left) == 0 {
		reason = "every turn is used, the last at " + s.turns[len(s.turns)-1].Position
	}
	return errors.New(reason + "\n" + c.transcript(""))
}

func (s *script) unused() []ledger.Finding {
	var findings []ledger.Finding
	for i := range s.turns {
		if t := &s.turns[i]; t.fired.Load() == 0 {
			message := fmt.Sprintf("%s: model turn %d (%s) was never used", t.Position, i+1, summary(t.Turn))
			findings = append(findings, ledger.Finding{Check: ledger.CheckUnused, Message: message})
		}
	}
	return findings
}

func summary(t *fixtures.Turn) string {
	switch {
	case len(t.Calls) > 0:
		return "call " + t.Calls[0].Tool
	case t.Say != nil:
		return fmt.Sprintf("say %.40q", *t.Say)
	}
	return "finish " + t.Finish
}
