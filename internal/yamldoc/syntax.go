package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

func (d *Doc) reportSyntax(err error) {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		d.errorAt(0, "invalid YAML: %v", err)
		return
	}
	line, text := d.blame(syntax), syntax.Message
	switch start := bytes.TrimLeft(d.text(line), " "); {
	case !utf8.Valid(start):
		text = "the line is not UTF-8; save the file in that encoding"
	case bytes.HasPrefix(start, []byte("\t")):
		text = "the line is indented with a tab; use spaces"
	case bytes.HasPrefix(start, []byte("```")):
		text = "the line is a Markdown fence; remove it"
	case bytes.ContainsRune(start, '\u00a0') || bytes.ContainsRune(d.text(line-1), '\u00a0'):
		text += "; this line or the one before has a no-break space, which YAML takes as a letter"
	case syntax.ContextMark.Line > 0 && syntax.ContextMark.Line != line:
		text += fmt.Sprintf(" %s that starts on line %d", syntax.ContextMsg, syntax.ContextMark.Line+d.source.Offset)
	}
	d.errorAt(line, "invalid YAML: %s", text)
}

// blame returns the line where the parser gave up or, if a quote or a bracket was left open, where that began.
func (d *Doc) blame(syntax *yaml.LoadError) int {
	line, opened := syntax.Mark.Line, syntax.ContextMark.Line
	indent := func(line int) int { return len(d.text(line)) - len(bytes.TrimLeft(d.text(line), " ")) }
	switch {
	case line == 0: // a byte that is not text has only an offset
		return 1 + bytes.Count(d.source.Data[:min(syntax.Mark.Index, len(d.source.Data))], []byte("\n"))
	case opened == 0 || strings.Contains(syntax.ContextMsg, "block") || strings.Contains(syntax.Message, "tab"):
		return line
	case indent(line) <= indent(opened):
		return opened
	}
	return line
}

// text returns a line, counted from 1, or nothing if there is none.
func (d *Doc) text(line int) []byte {
	for text := range bytes.Lines(d.source.Data) {
		if line--; line == 0 {
			return text
		}
	}
	return nil
}
