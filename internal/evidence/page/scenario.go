package page

import (
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
)

// scenario returns a row that opens. Its detail stands in a noscript element. With scripts on, a browser
// skips over that as plain text until the scenario is opened, which keeps a page of thousands quick.
// With scripts off, it is simply there.
func (l language) scenario(r *row) g.Node {
	changed, gist := len(r.Changes) > 0, r.gist()
	return h.Details(h.Class("case"), h.Data("group", r.Group.Name), g.If(changed, g.Attr("data-traffic")), g.If(r.Open, h.Open()),
		h.Summary(h.Class(r.Group.Tone),
			h.Span(h.Class("mark"), decorative, g.Text(r.Group.Mark)), h.H2(g.Text(r.Title)),
			h.Span(h.Class("tags"),
				g.If(len(r.Findings) > 0, tag("bad", l.count(len(r.Findings), "%d finding(s)"))),
				g.If(changed, tag("info", l.text("traffic changed"))),
				space, h.Span(h.Class("label"), l.words(r.Label))),
			g.If(gist != "", g.Group{space, h.Span(h.Class("gist"), g.Text(gist))})),
		h.NoScript(h.Div(h.Class("detail"), l.detail(r))))
}

// gist is the first line of the message or, failing that, the first change in traffic.
func (r *row) gist() string {
	if r.Message == "" && len(r.Changes) > 0 {
		return r.Changes[0].Kind.Label() + ": " + r.Changes[0].Detail
	}
	first, _, _ := strings.Cut(strings.TrimSpace(r.Message), "\n")
	return report.Clip(first, 400)
}

func (l language) detail(r *row) g.Node {
	if r.Message == "" && r.Before == "" && r.Script == "" && r.Log == "" && r.Ledger == nil && len(r.Findings) == 0 {
		return aside(l.text("Nothing more was recorded."))
	}
	return g.Group{
		message(r.Group.Tone, r.Message),
		g.If(r.Before != "", h.Section(h.H3(l.words("Baseline")), message("muted", r.Before))),
		list(l.text("Findings"), g.Map(r.Findings, l.finding)),
		list(l.text("Traffic against the baseline"), g.Map(r.Changes, l.change)),
		h.Div(h.Class("panes"), l.script(r.Case), l.requests(r)),
		g.If(r.Log != "", h.Details(h.Class("log"), h.Summary(l.words("Log")), h.Pre(scrollable, g.Text(r.Log)))),
	}
}

func list(heading string, items g.Group) g.Node {
	return g.If(len(items) > 0, h.Section(h.H3(g.Text(heading)), h.Ul(h.Class("items"), items)))
}

func (l language) finding(f report.Finding) g.Node {
	return h.Li(tag("bad", f.Rule), h.Div(
		h.Pre(g.If(f.Seq > 0, g.Textf("#%d ", f.Seq)), g.Text(f.Message)),
		g.If(f.Fault != "", h.P(l.words("Reproduce with"), space, h.Code(h.Class("fault"), g.Text(f.Fault))))))
}

func (l language) change(c triage.Change) g.Node {
	return h.Li(tag("info", l.text(c.Kind.Label())), h.Pre(g.Text(c.Detail)))
}

func (l language) script(c *report.Case) g.Node {
	if c.Script == "" {
		return nil
	}
	var lines g.Group
	for text := range strings.Lines(strings.TrimRight(c.Script, "\n")) {
		code := h.Code(g.Text(strings.TrimRight(text, "\r\n")))
		switch n := len(lines) + 1; {
		case n == c.Line:
			lines = append(lines, h.Li(h.Class("failed"), code, space, h.B(l.words("failed here"))))
		case c.Line > 0 && n > c.Line:
			lines = append(lines, h.Li(h.Class("unrun"), code))
		default:
			lines = append(lines, h.Li(g.If(strings.HasPrefix(strings.TrimSpace(text), "#"), h.Class("comment")), code))
		}
	}
	place := c.File
	if c.Line > 0 {
		place += fmt.Sprint(":", c.Line)
	}
	return h.Section(h.H3(l.words("Script"), space, h.Span(g.Text(place))), h.Ol(h.Class("script"), lines))
}
