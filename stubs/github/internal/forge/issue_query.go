package forge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Reads reports whether a list may show an issue to the caller.
func (c *Caller) Reads(issue *Issue) bool {
	return (issue.Pull != nil || issue.Repo.HasIssues) && c.Can(issue.Repo, issue.ReadNeed(), RoleRead)
}

// Used records that a list showed an issue, so that the request needed the permission to read it.
func (c *Caller) Used(issue *Issue) {
	if issue.Repo.Private {
		c.note(issue.ReadNeed())
	}
}

// HasLabel reports whether the issue has a label, by its name in any case.
func (i *Issue) HasLabel(name string) bool {
	return slices.ContainsFunc(i.Labels, func(l *Label) bool { return strings.EqualFold(l.Name, strings.TrimSpace(name)) })
}

// HasCommenter reports whether an account has commented on the issue.
func (i *Issue) HasCommenter(account *Account) bool {
	return slices.ContainsFunc(i.Comments, func(c *Comment) bool { return c.Author == account })
}

// Mentions reports whether the body or a comment has the @login of an account, which may be nil.
func (i *Issue) Mentions(account *Account) bool {
	return account != nil && (mentions(i.Body, account.Login) ||
		slices.ContainsFunc(i.Comments, func(c *Comment) bool { return mentions(c.Body, account.Login) }))
}

func mentions(text, login string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '@' && r != '-' && !isWordRune(r) }) {
		if word[0] == '@' && strings.EqualFold(word[1:], login) {
			return true
		}
	}
	return false
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

var issueReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(?:([\w.-]+/[\w.-]+)|\B)#|https?://[^/\s]+/([\w.-]+/[\w.-]+)/(?:issues|pull)/)(\d+)\b`)
})

// crossReference notes, in the timeline of each issue that text names, that the source refers to it.
func (f *Forge) crossReference(author *Account, source *Issue, text string) {
	if !strings.Contains(text, "#") && !strings.Contains(text, "://") {
		return
	}
	for _, target := range f.issuesMatching(issueReference, source.Repo, hiddenMarkdown().ReplaceAllString(text, " ")) {
		if target != source && !slices.ContainsFunc(target.Timeline, func(e *IssueEvent) bool { return e.Subject == source }) {
			target.Timeline = append(target.Timeline, &IssueEvent{Issue: target, Event: "cross-referenced", Actor: author, CreatedAt: f.Now(), Subject: source})
		}
	}
}

// Involves reports whether an account wrote the issue, is assigned, is mentioned or has commented.
func (i *Issue) Involves(account *Account) bool {
	return i.Author == account || slices.Contains(i.Assignees, account) || i.HasCommenter(account) || i.Mentions(account)
}

// SortIssues puts issues in ascending order of "created", "updated", "comments", "interactions",
// "reactions" or "reactions-EMOJI".
func SortIssues(issues []*Issue, order string) {
	key := func(i *Issue) int64 {
		switch order {
		case "updated":
			return i.UpdatedAt.Unix()
		case "comments":
			return int64(len(i.Comments))
		case "reactions":
			return int64(len(i.Reactions))
		case "interactions":
			return int64(len(i.Comments) + len(i.Reactions))
		}
		if content, ok := strings.CutPrefix(order, "reactions-"); ok {
			return int64(i.Count(cmp.Or(map[string]string{"smile": "laugh", "thinking_face": "confused", "tada": "hooray"}[content], content)))
		}
		return 0
	}
	slices.SortFunc(issues, func(a, b *Issue) int { return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a.ID, b.ID)) })
}
