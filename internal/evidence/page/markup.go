package page

import (
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

var (
	space = g.Text(" ")
	// decorative hides an element from screen readers.
	decorative = h.Aria("hidden", "true")
	// scrollable lets the keyboard reach an element that scrolls.
	scrollable = h.TabIndex("0")
)

func (l language) words(english string) g.Node { return g.Text(l.text(english)) }

func number(n int) g.Node { return g.Text(strconv.Itoa(n)) }

func classes(names ...string) g.Node { return h.Class(strings.TrimSpace(strings.Join(names, " "))) }

func aside(text string) g.Node { return h.P(h.Class("aside"), g.Text(text)) }

// tag returns a space and a small label, or nothing for an empty text.
func tag(tone, text string) g.Node {
	return g.If(text != "", g.Group{space, h.Span(classes("tag", tone), g.Text(text))})
}

// message returns a block of preformatted text, or nothing for an empty text.
func message(tone, text string) g.Node {
	return g.If(text != "", h.Pre(classes("message", tone), g.Text(text)))
}

// dotted puts a separator before each text that is not empty.
func dotted(texts ...string) g.Node {
	return g.Map(texts, func(text string) g.Node { return g.If(text != "", g.Text(" · "+text)) })
}
