package page

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/ledger"
)

// requests returns a scenario's diagram, or the reason why it has none.
func (l language) requests(r *row) g.Node {
	if r.Ledger == nil {
		return nil
	}
	heading := h.H3(l.words("Requests"), space, h.Span(number(r.Ledger.Total)))
	switch {
	case r.Ledger.Total == 0:
		return h.Section(heading, aside(l.text("No requests.")))
	case r.Diagram == nil:
		return h.Section(heading, aside(l.text("Requests are left out, to keep the page small. The JSON report has them.")))
	}
	return h.Section(heading, h.Div(h.Class("diagram"), h.Style(fmt.Sprint("--lanes:", len(r.Diagram.Lanes))),
		h.Div(h.Class("lanes"), decorative, g.Map(r.Diagram.Lanes, func(lane string) g.Node { return h.Span(h.B(l.words(lane))) })),
		g.Map(r.Diagram.Arrows, l.call)))
}

func (l language) call(a *arrow) g.Node {
	direction := "arrow"
	if a.Backward {
		direction = "arrow back"
	}
	return g.Group{
		g.If(a.Gap > 0, aside(l.count(a.Gap, "%d request(s) left out"))),
		h.Details(classes("call", a.tone()),
			h.Summary(h.Style(fmt.Sprintf("--left:%d;--span:%d", a.Left, a.Span)),
				h.I(h.Class("seq"), number(a.Seq)), l.caption(a), h.I(h.Class(direction))),
			h.Div(h.Class("exchange"),
				message("warn", a.Miss), message("", a.Hint),
				h.P(g.Text(a.address()), dotted(a.Op, a.Actor, a.Needs)),
				l.exchange(&a.Request))),
	}
}

// caption is what stands on an arrow.
func (l language) caption(a *arrow) g.Node {
	status := number(a.Status)
	if a.Status == 0 {
		status = l.words("no answer")
	}
	return h.Span(h.Class("what"),
		h.Span(h.Class("spoken"), g.Textf("%s %s %s: ", l.text(a.From), l.text("to"), l.text(a.To))),
		h.B(g.If(a.Write, g.Group{h.Class("write"), h.Title(l.text("write"))}), g.Text(a.Method)),
		space, g.Text(a.target()), g.If(a.Path == "/graphql", g.Text(" "+a.Op)),
		space, h.B(h.Class("status"), status),
		g.If(a.Origin == ledger.OriginProbe, tag("", l.text("probe"))),
		g.If(a.Fault != "", tag("", l.text("fault")+" "+a.Fault)),
		tag("", a.Rule),
		g.Map(a.Findings, func(f report.Finding) g.Node { return tag("", f.Rule) }),
		g.If(a.Miss != "", tag("", l.text("near miss"))))
}

func (l language) exchange(r *report.Request) g.Node {
	if r.Bare {
		return h.P(l.words("Headers and bodies are left out, to keep the file small."))
	}
	return g.Group{payload(l.text("Request"), r.Header, r.Body), payload(l.text("Response"), r.ResponseHeader, r.Response)}
}

func payload(heading, header, body string) g.Node {
	return g.If(header != "" || body != "", g.Group{
		h.H4(g.Text(heading)),
		h.Pre(h.Class("body"), scrollable, g.If(header != "", h.Span(g.Text(header))), g.Text(body)),
	})
}
