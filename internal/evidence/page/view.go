package page

import (
	"cmp"
	"slices"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
)

// What one page holds. Scenarios that need attention come first, so they are the last to lose anything.
const (
	maxRows       = 5000
	maxRequests   = 40_000
	maxBodyBytes  = 12 << 20
	maxOpenAtLoad = 3
)

// group is a set of scenarios that the reader can pick out. Its tone is a class of the style sheet.
type group struct {
	Name, Tone, Mark string
}

// groups is in the order of the page.
var groups = []group{
	{"newly failing", "bad", "✕"}, {"failed", "bad", "✕"}, {"still failing", "warn", "✕"}, {"missing", "warn", "?"},
	{"fixed", "good", "✓"}, {"other", "muted", "·"}, {"passed", "good", "✓"}, {"skipped", "muted", "–"},
}

type view struct {
	language
	Success  bool
	Headline string
	Facts    []string
	Notes    []string
	Total    int
	Tallies  []tally
	Traffic  int
	Rows     []*row
	Omitted  int
}

type tally struct {
	group
	Count int
}

type row struct {
	*report.Case
	Group   group
	Title   string
	Label   string
	Before  string // the baseline's message
	Changes []triage.Change
	Open    bool
	Diagram *diagram
}

func groupNamed(name string) group {
	return groups[slices.IndexFunc(groups, func(g group) bool { return g.Name == name })]
}

func statusGroup(status report.Status) string {
	switch {
	case status.Failing():
		return "failed"
	case status == report.Unknown:
		return "other"
	}
	return string(status)
}

func runView(r *report.Report) *view {
	v := &view{language: "en", Success: r.Success, Total: r.Cases}
	switch {
	case r.Failed > 0:
		v.Headline = v.count(r.Failed, "%d scenario(s) failed")
	case r.Passed > 0:
		v.Headline = v.count(r.Passed, "%d scenario(s) passed")
	default:
		v.Headline = v.text("Nothing ran")
	}
	if r.Shard != nil {
		v.Facts = append(v.Facts, "shard "+r.Shard.String())
	}
	for i := range r.Results {
		c := &r.Results[i]
		v.Rows = append(v.Rows, &row{Case: c, Title: c.Name, Label: string(c.Status), Group: groupNamed(statusGroup(c.Status))})
	}
	return v.arrange()
}

var kindGroups = map[triage.Kind]string{triage.NewFailure: "newly failing", triage.PersistentFailure: "still failing", triage.Fixed: "fixed"}

func triageView(t *triage.Triage, l language) *view {
	v := &view{language: cmp.Or(l, "en"), Success: t.Success, Total: t.Cases, Notes: t.Notes, Traffic: t.TrafficChanged}
	switch {
	case t.NewFailures > 0:
		v.Headline = l.count(t.NewFailures, "%d new failure(s)")
	case t.PersistentFailures == 0:
		v.Headline = l.text("No failures")
	case t.Success:
		v.Headline = l.text("No new failures")
	default:
		v.Headline = l.count(t.PersistentFailures, "%d persistent failure(s)")
	}
	v.Facts = append(v.Facts, l.text("policy")+" "+string(t.Policy))
	for i := range t.Transitions {
		c := &t.Transitions[i]
		r := &row{Case: c.Current, Title: c.ID, Label: c.Label(), Changes: c.Traffic}
		r.Group = groupNamed(cmp.Or(kindGroups[c.Kind], statusGroup(c.CurrentStatus)))
		if c.BaselineMessage != nil && *c.BaselineMessage != c.Current.Message {
			r.Before = *c.BaselineMessage
		}
		v.Rows = append(v.Rows, r)
	}
	return v.arrange()
}

// arrange counts the rows, puts them in order, and draws as much of them as the page can hold.
func (v *view) arrange() *view {
	counts, backends := map[group]int{}, map[string]bool{"": true}
	var fallback string
	for _, r := range v.Rows {
		if counts[r.Group]++; !backends[r.Backend] && len(backends) <= 3 {
			backends[r.Backend] = true
			v.Facts = append(v.Facts, v.text("backend")+" "+r.Backend)
		}
		fallback = cmp.Or(fallback, r.Fallback)
	}
	if fallback != "" {
		v.Notes = append(slices.Clip(v.Notes), fallback)
	}
	for _, g := range groups {
		if counts[g] > 0 {
			v.Tallies = append(v.Tallies, tally{g, counts[g]})
		}
	}
	slices.SortStableFunc(v.Rows, func(a, b *row) int { return a.rank() - b.rank() })
	v.Omitted = max(0, len(v.Rows)-maxRows)
	v.Rows = v.Rows[:len(v.Rows)-v.Omitted]

	room := budget{requests: maxRequests, bytes: maxBodyBytes}
	for i, r := range v.Rows {
		r.Open = i < maxOpenAtLoad && r.Group.Tone == "bad"
		if r.Ledger != nil && room.requests > 0 && len(r.Ledger.Requests) <= maxRequests {
			r.Diagram = draw(r.Case, &room)
		}
	}
	return v
}

// rank lifts a passing scenario whose traffic changed above those that give nothing to look at.
func (r *row) rank() int {
	rank := slices.Index(groups, r.Group)
	if len(r.Changes) > 0 {
		rank = min(rank, slices.Index(groups, groupNamed("fixed")))
	}
	return rank
}
