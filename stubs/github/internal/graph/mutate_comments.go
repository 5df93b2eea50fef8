package graph

import (
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

type reactionInput struct{ SubjectID, Content string }

// reacted is the outcome of adding or removing a reaction.
type reacted struct {
	subject  any
	reaction *forge.Reaction
}

func defineCommentMutations(r *graphql.Resolvers) {
	mutate(r, "addComment", "commentEdge timelineEdge", func(s *session, in struct{ SubjectID, Body string }) (*forge.Comment, error) {
		return within(s, "IssueOrPullRequest", in.SubjectID, func(i *forge.Issue) (*forge.Comment, error) { return s.Forge.CreateComment(s.Caller, i, in.Body) })
	}).Get("subject", func(p payload) any { return postOf(p.subject).issue })
	mutate(r, "updateIssueComment", "issueComment", func(s *session, in struct{ ID, Body string }) (*forge.Comment, error) {
		return on(s, "IssueComment", in.ID, func(c *forge.Comment) error { return s.Forge.EditComment(s.Caller, c, in.Body) })
	})
	mutate(r, "deleteIssueComment", "", func(s *session, in struct{ ID string }) (*forge.Comment, error) {
		return on(s, "IssueComment", in.ID, func(c *forge.Comment) error { return s.Forge.DeleteComment(s.Caller, c) })
	})
	mutate(r, "minimizeComment", "minimizedComment", func(s *session, in struct{ SubjectID, Classifier string }) (any, error) {
		return s.minimize(in.SubjectID, strings.ReplaceAll(restValue(in.Classifier), "_", "-"))
	})
	mutate(r, "unminimizeComment", "unminimizedComment", func(s *session, in struct{ SubjectID string }) (any, error) {
		return s.minimize(in.SubjectID, "")
	})
	for _, o := range []payloadObject{mutate(r, "addReaction", "", (*session).addReaction), mutate(r, "removeReaction", "", (*session).removeReaction)} {
		o.Get("reaction", func(p payload) any { return p.subject.(reacted).reaction })
		o.Get("subject", func(p payload) any { return p.subject.(reacted).subject })
		o.Get("reactionGroups", func(p payload) any { return reactionGroups(p.subject.(reacted).subject) })
	}
}

func (s *session) minimize(id, reason string) (any, error) {
	return on(s, "Minimizable", id, func(node any) error {
		switch v := node.(type) {
		case *forge.Review:
			return s.Forge.MinimizeReview(s.Caller, v, reason)
		case *forge.ReviewComment:
			return s.Forge.MinimizeReviewComment(s.Caller, v, reason)
		}
		return s.Forge.MinimizeComment(s.Caller, node.(*forge.Comment), reason)
	})
}

// withPost finds the post that a reaction is for.
func (s *session) withPost(id string, change func(any, post) (*forge.Reaction, error)) (reacted, error) {
	return within(s, "Reactable", id, func(subject any) (reacted, error) {
		p := postOf(subject)
		if p.issue == nil {
			return reacted{}, graphql.Unmodelled("a reaction to a " + typeOf(subject))
		}
		reaction, err := change(subject, p)
		return reacted{subject, reaction}, err
	})
}

func (s *session) addReaction(in reactionInput) (reacted, error) {
	return s.withPost(in.SubjectID, func(_ any, p post) (*forge.Reaction, error) {
		reaction, _, err := s.Forge.React(s.Caller, p.issue, p.Reactable, restEmoji(in.Content))
		return reaction, err
	})
}

func (s *session) removeReaction(in reactionInput) (reacted, error) {
	return s.withPost(in.SubjectID, func(subject any, p post) (*forge.Reaction, error) {
		reaction := reactionGroup{subject, in.Content}.by(s.Caller.Account)
		if reaction == nil {
			return nil, forge.Refuse(forge.KindForbidden, "role", "").Because("%s has made no such reaction", s.Caller.Login())
		}
		return reaction, s.Forge.Unreact(s.Caller, p.issue, p.Reactable, reaction.ID)
	})
}
