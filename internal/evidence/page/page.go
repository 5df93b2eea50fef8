// Package page writes the HTML report: one file that loads nothing else.
//
// It is built from Go values and not from a template: with text/template in a program, the linker has
// to keep every exported method of every type, which makes forgerig a quarter larger.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // the page's parts
	"encoding/base64"
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
)

var (
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// OfRun returns the page of one run.
func OfRun(r *report.Report) ([]byte, error) { return runView(r).render() }

// OfTriage returns the page of a run beside its baseline. An empty locale is English.
func OfTriage(t *triage.Triage, locale string) ([]byte, error) {
	if err := CheckLocale(locale); err != nil {
		return nil, err
	}
	return triageView(t, language(locale)).render()
}

func (v *view) render() ([]byte, error) {
	// A browser hashes the script after it has turned CRLF into LF, and git may have checked it out with CRLF.
	source := strings.ReplaceAll(script, "\r\n", "\n")
	digest := sha256.Sum256([]byte(source))
	policy := "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
	result, tone := v.text("Fail"), "bad"
	if v.Success {
		result, tone = v.text("Pass"), "good"
	}
	var out bytes.Buffer
	err := h.Doctype(h.HTML(h.Lang(string(v.language)),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(policy)),
			h.TitleEl(g.Textf("%s: %s · forgerig", result, v.Headline)),
			h.StyleEl(g.Raw(style))),
		h.Body(
			v.header(result, tone),
			h.Main(
				g.If(len(v.Rows) > 0, g.Group{v.tools(), h.Div(h.ID("cases"), g.Map(v.Rows, v.scenario))}),
				h.P(h.ID("empty"), h.Class("aside"), h.Role("status"), g.Attr("hidden"), v.words("No scenario matches.")),
				g.If(v.Omitted > 0, aside(v.count(v.Omitted, "%d more scenario(s) in the JSON report")))),
			h.Script(g.Raw(source))),
	)).Render(&out)
	return out.Bytes(), err
}

func (v *view) header(result, tone string) g.Node {
	theme := v.text("Light or dark")
	return h.Header(h.Class(tone),
		h.H1(h.Span(h.Class("result"), g.Text(result)), space, g.Text(v.Headline)),
		h.Button(h.ID("theme"), h.Type("button"), h.Aria("label", theme), h.Title(theme), g.Attr("hidden")),
		h.P(h.Class("facts"), h.B(g.Text("forgerig")), dotted(v.count(v.Total, "%d scenario(s)")), dotted(v.Facts...)),
		g.Map(v.Notes, func(note string) g.Node { return h.P(h.Class("note"), g.Text(note)) }),
		h.Div(h.Class("bar"), decorative, g.Map(v.Tallies, func(t tally) g.Node {
			return h.I(h.Class(t.Tone), h.Style(fmt.Sprint("flex-grow:", t.Count)))
		})))
}

// tools returns the buttons and the search field that pick out scenarios.
func (v *view) tools() g.Node {
	button := func(tone, group string, count int, label string) g.Node {
		return h.Button(h.Type("button"), g.If(tone != "", h.Class(tone)), h.Value(group), h.Aria("pressed", fmt.Sprint(group == "")),
			h.B(number(count)), space, v.words(label))
	}
	hint := v.text("Filter by name or message")
	return h.Div(h.ID("tools"),
		h.Div(h.ID("groups"), h.Role("group"), h.Aria("label", v.text("Show")),
			button("", "", v.Total, "all"),
			g.Map(v.Tallies, func(t tally) g.Node { return button(t.Tone, t.Name, t.Count, t.Name) }),
			g.If(v.Traffic > 0, button("info", "traffic", v.Traffic, "traffic changed"))),
		h.Input(h.ID("search"), h.Type("search"), h.Placeholder(hint), h.Aria("label", hint), h.Aria("keyshortcuts", "/"), g.Attr("hidden")))
}
