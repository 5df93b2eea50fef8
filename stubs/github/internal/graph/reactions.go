package graph

import (
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// The reactions, in GraphQL's names and at the same places in REST's.
var (
	emojiNames     = []string{"THUMBS_UP", "THUMBS_DOWN", "LAUGH", "HOORAY", "CONFUSED", "HEART", "ROCKET", "EYES"}
	emojiRESTNames = []string{"+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes"}
)

func restEmoji(name string) string { return emojiRESTNames[slices.Index(emojiNames, name)] }

// reactionGroup is the reactions of one kind on a post. An empty content stands for every kind.
type reactionGroup struct {
	subject any
	content string
}

func reactionGroups(subject any) any {
	return lists.Map(emojiNames, func(name string) reactionGroup { return reactionGroup{subject, name} })
}

func (g reactionGroup) reactions() []*forge.Reaction {
	return lists.Where(postOf(g.subject).Reactions, func(r *forge.Reaction) bool { return g.content == "" || r.Content == restEmoji(g.content) })
}

// by returns an account's first reaction in the group, or nil.
func (g reactionGroup) by(account *forge.Account) *forge.Reaction {
	for _, reaction := range g.reactions() {
		if reaction.Author == account {
			return reaction
		}
	}
	return nil
}

type reactionsPage struct {
	*graphql.Connection
	ViewerHasReacted bool
}

func defineReactions(r *graphql.Resolvers) {
	posts(r).Get("reactionGroups", reactionGroups)
	graphql.WithArgs(posts(r), "reactions", func(s *session, subject any, a struct {
		graphql.Page
		Content string
		OrderBy orderBy
	}) (any, error) {
		group := reactionGroup{subject, a.Content}
		page, err := sortedPage(group.reactions(), a.OrderBy, a.Page, func(r *forge.Reaction) graphql.Key { return graphql.Key{ID: r.ID} })
		return reactionsPage{page, group.by(s.Caller.Account) != nil}, err
	})

	groups := graphql.Define[*session, reactionGroup](r, "ReactionGroup")
	groups.Get("content", func(g reactionGroup) any { return g.content })
	groups.Get("subject", func(g reactionGroup) any { return g.subject })
	groups.Ask("viewerHasReacted", func(s *session, g reactionGroup) any { return g.by(s.Caller.Account) != nil })
	connect(groups, "users reactors", func(_ *session, g reactionGroup) []*forge.Account {
		return lists.Map(g.reactions(), func(r *forge.Reaction) *forge.Account { return r.Author })
	})

	o := graphql.Define[*session, *forge.Reaction](r, "Reaction")
	identify(o, func(r *forge.Reaction) forge.Node { return r.Node })
	o.Get("content", func(r *forge.Reaction) any { return emojiNames[slices.Index(emojiRESTNames, r.Content)] })
	o.Get("user", func(r *forge.Reaction) any { return r.Author })
	o.Get("createdAt", func(r *forge.Reaction) any { return r.CreatedAt })
}
