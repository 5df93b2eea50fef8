package forge

import (
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Reactable is embedded in what takes reactions.
type Reactable struct {
	Reactions []*Reaction
}

// Reaction is one account's emoji on an issue or a comment.
type Reaction struct {
	Node
	// Content is REST's name for the emoji, such as "+1" or "eyes".
	Content   string
	Author    *Account
	CreatedAt time.Time
}

// React adds a reaction to an issue or to something in it, unless the caller has made that one already.
func (f *Forge) React(c *Caller, issue *Issue, target *Reactable, content string) (reaction *Reaction, created bool, err error) {
	if err := c.requireVoice(issue); err != nil {
		return nil, false, err
	}
	if reaction = lists.First(target.Reactions, func(r *Reaction) bool { return r.Author == c.Account && r.Content == content }); reaction != nil {
		return reaction, false, nil
	}
	reaction = &Reaction{Content: content, Author: c.Account, CreatedAt: f.Now()}
	reaction.Node = f.newNode("REA", reaction)
	target.Reactions = append(target.Reactions, reaction)
	return reaction, true, nil
}

// Unreact removes a reaction.
func (f *Forge) Unreact(c *Caller, issue *Issue, target *Reactable, id int64) error {
	reaction, ok := byID(target.Reactions, id)
	if !ok {
		return NotFound("no reaction %d here", id)
	}
	if err := c.requireAuthorOr(RoleAdmin, reaction.Author, issue); err != nil {
		return err
	}
	target.Reactions = lists.Without(target.Reactions, reaction)
	f.forget(reaction.Node)
	return nil
}

// Count returns the number of reactions with one emoji.
func (r *Reactable) Count(content string) int {
	return len(lists.Where(r.Reactions, func(reaction *Reaction) bool { return reaction.Content == content }))
}
