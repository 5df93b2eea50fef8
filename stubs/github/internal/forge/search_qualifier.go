package forge

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/contract"
)

// unmodelledQualifiers are GitHub's. It takes any other unknown one as text.
var unmodelledQualifiers = []string{"language", "linked", "project", "team", "team-review-requested", "parent-issue", "status"}

// qualifier returns the test for key:value, or nil if the key is no qualifier.
func (s *search) qualifier(key, value string) issueTest {
	if key == "label" {
		return anyLabel(value)
	}
	value = strings.Trim(value, `"`)
	switch key {
	case "is", "type", "state", "no", "has", "draft", "archived", "review", "reason":
		if test := flagTest(key + ":" + strings.ToLower(value)); test != nil {
			return test
		}
		return s.fail(Unmodelled("%s:%s in a search", key, value))
	case "repo", "user", "org":
		return s.placeTest(key, value)
	case "milestone":
		return func(i *Issue) bool { return i.Milestone != nil && strings.EqualFold(i.Milestone.Title, value) }
	case "head":
		return onPulls(func(p *Pull) bool { return strings.HasPrefix(p.HeadRef, value) })
	case "base":
		return onPulls(func(p *Pull) bool { return p.BaseRef == value })
	}
	if slices.Contains(unmodelledQualifiers, key) {
		return s.fail(Unmodelled("%s: in a search", key))
	}
	if test := s.personTest(key, value); test != nil {
		return test
	}
	return s.rangeTest(key, value)
}

// anyLabel reads names that commas part, each of which may be in quotes.
func anyLabel(value string) issueTest {
	quoted := false
	names := strings.FieldsFunc(strings.Map(func(r rune) rune {
		if r == '"' {
			quoted = !quoted
			return -1
		} else if r == ',' && !quoted {
			return 0
		}
		return r
	}, value), func(r rune) bool { return r == 0 })
	return func(i *Issue) bool { return slices.ContainsFunc(names, i.HasLabel) }
}

func onPulls(test func(*Pull) bool) issueTest {
	return func(i *Issue) bool { return i.Pull != nil && test(i.Pull) }
}

func hasVerdict(state string) issueTest {
	return onPulls(func(p *Pull) bool {
		return slices.ContainsFunc(p.Verdicts(), func(r *Review) bool { return r.State == state })
	})
}

func flagTest(flag string) issueTest {
	if opposite, ok := map[string]string{
		"is:issue": "is:pr", "type:issue": "is:pr", "is:closed": "is:open", "state:closed": "is:open", "is:unlocked": "is:locked",
		"is:public": "is:private", "archived:false": "archived:true", "draft:false": "is:draft",
		"has:label": "no:label", "has:assignee": "no:assignee", "has:milestone": "no:milestone",
	}[flag]; ok {
		return not(flagTest(opposite))
	}
	switch flag {
	case "is:pr", "type:pr", "is:pull-request", "type:pull-request":
		return func(i *Issue) bool { return i.Pull != nil }
	case "is:open", "state:open":
		return func(i *Issue) bool { return i.State == StateOpen }
	case "is:merged", "state:merged":
		return onPulls((*Pull).IsMerged)
	case "is:unmerged":
		return onPulls(func(p *Pull) bool { return !p.IsMerged() })
	case "is:draft", "draft:true":
		return onPulls(func(p *Pull) bool { return p.Draft })
	case "is:locked":
		return func(i *Issue) bool { return i.Locked }
	case "is:private":
		return func(i *Issue) bool { return i.Repo.Private }
	case "archived:true":
		return func(i *Issue) bool { return i.Repo.Archived }
	case "no:label":
		return func(i *Issue) bool { return len(i.Labels) == 0 }
	case "no:assignee":
		return func(i *Issue) bool { return len(i.Assignees) == 0 }
	case "no:milestone":
		return func(i *Issue) bool { return i.Milestone == nil }
	case "reason:completed", "reason:not planned", "reason:not-planned", "reason:duplicate":
		return func(i *Issue) bool { return searchWords("reason:"+i.StateReason) == searchWords(flag) }
	case "review:approved":
		return not(anyOf([]issueTest{not(hasVerdict("APPROVED")), hasVerdict("CHANGES_REQUESTED")}))
	case "review:changes_requested", "review:changes-requested":
		return hasVerdict("CHANGES_REQUESTED")
	case "review:required":
		return onPulls(func(p *Pull) bool { return p.ReviewDecision() == "REVIEW_REQUIRED" })
	case "review:none":
		return onPulls(func(p *Pull) bool { return len(p.Verdicts()) == 0 })
	}
	return nil
}

func (s *search) account(name string) *Account {
	if slug, ok := strings.CutPrefix(name, "app/"); ok {
		name = slug + "[bot]"
	} else if name == "@me" {
		return s.caller.Account
	}
	return s.forge.Account(name)
}

func (s *search) placeTest(key, value string) issueTest {
	if repo := s.forge.RepoNamed(value); key == "repo" && repo != nil && s.caller.Sees(repo) {
		return func(i *Issue) bool { return i.Repo == repo }
	}
	if owner := s.account(value); key != "repo" && owner != nil {
		return func(i *Issue) bool { return i.Repo.Owner == owner }
	}
	return s.fail(errSearch("The listed users and repositories cannot be searched either because the resources do not exist or you do not have permission to view them.").
		Because("the caller sees no %s %q", key, value))
}

func (s *search) personTest(key, value string) issueTest {
	who := s.account(value)
	requested := onPulls(func(p *Pull) bool { return slices.Contains(p.RequestedReviewers, who) })
	throughTeam := onPulls(func(p *Pull) bool {
		return slices.ContainsFunc(p.RequestedTeams, func(t *Team) bool { return t.HasMember(who) })
	})
	test := map[string]issueTest{
		"author":           func(i *Issue) bool { return i.Author == who },
		"assignee":         func(i *Issue) bool { return slices.Contains(i.Assignees, who) || value == "*" && len(i.Assignees) > 0 },
		"mentions":         func(i *Issue) bool { return i.Mentions(who) },
		"commenter":        func(i *Issue) bool { return i.HasCommenter(who) },
		"involves":         func(i *Issue) bool { return i.Involves(who) },
		"review-requested": anyOf([]issueTest{requested, throughTeam}), "user-review-requested": requested,
		"reviewed-by": onPulls(func(p *Pull) bool {
			return slices.ContainsFunc(p.Reviews, func(r *Review) bool { return r.Author == who && !r.SubmittedAt.IsZero() })
		}),
	}[key]
	if test != nil && who == nil && value != "*" {
		return s.fail(errSearch("The listed users cannot be searched either because the users do not exist or you do not have permission to view the users.").
			Because("no account %q; an App is app/SLUG", value))
	}
	return test
}

// rangeTest compares a count or a time. A time that is not there is in no range.
func (s *search) rangeTest(key, value string) issueTest {
	measure := map[string]func(*Issue) int64{
		"comments":     func(i *Issue) int64 { return int64(len(i.Comments)) },
		"reactions":    func(i *Issue) int64 { return int64(len(i.Reactions)) },
		"interactions": func(i *Issue) int64 { return int64(len(i.Comments) + len(i.Reactions)) },
	}[key]
	read, problem := readCount, "is not a numeric value. Please provide an integer value."
	if measure == nil {
		read, problem = readPeriod, "is not a recognized date/time format. Please provide an ISO 8601 date/time value, such as YYYY-MM-DD."
		measure = map[string]func(*Issue) int64{
			"created": func(i *Issue) int64 { return i.CreatedAt.Unix() },
			"updated": func(i *Issue) int64 { return i.UpdatedAt.Unix() },
			"closed":  func(i *Issue) int64 { return i.ClosedAt.Unix() },
			"merged":  func(i *Issue) int64 { return cmp.Or(i.Pull, &Pull{}).MergedAt.Unix() },
		}[key]
	}
	if measure == nil {
		return nil
	}
	from, to, ok := readRange(value, read)
	if !ok {
		return s.fail(errSearch(strconv.Quote(value) + " " + problem))
	}
	return func(i *Issue) bool { return from <= measure(i) && measure(i) <= to }
}

// readRange reads V, >V, >=V, <V, <=V or A..B, where read gives the first and last number that a value covers.
func readRange(text string, read func(string) (first, last int64, ok bool)) (from, to int64, ok bool) {
	bound := func(text string) (int64, int64, bool) {
		if text == "*" {
			return 0, math.MaxInt64, true
		}
		return read(text)
	}
	if low, high, isRange := strings.Cut(text, ".."); isRange {
		from, _, lowOK := bound(low)
		_, to, highOK := bound(high)
		return from, to, lowOK && highOK
	}
	value := strings.TrimLeft(text, "<>=")
	first, last, ok := read(value)
	switch strings.TrimSuffix(text, value) {
	case ">":
		return last + 1, math.MaxInt64, ok
	case ">=":
		return first, math.MaxInt64, ok
	case "<":
		return 0, first - 1, ok
	case "<=":
		return 0, last, ok
	}
	return first, last, ok
}

func readCount(text string) (first, last int64, ok bool) {
	n, err := strconv.ParseInt(text, 10, 32)
	return n, n, err == nil
}

// readPeriod takes a date as the whole of that day.
func readPeriod(text string) (first, last int64, ok bool) {
	start, err := contract.ParseTime(text)
	if len(text) == len(time.DateOnly) {
		return start.Unix(), start.AddDate(0, 0, 1).Unix() - 1, err == nil
	}
	return start.Unix(), start.Unix(), err == nil
}
