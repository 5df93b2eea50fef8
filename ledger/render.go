package ledger

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
)

// unstable matches what differs from run to run: timestamps, and the ports of loopback addresses.
var unstable = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d(?::|%3A)\d\d(?::|%3A)\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)|\b(127\.0\.0\.1|localhost):\d+`)

// Stable replaces timestamps and loopback ports, so that text is the same in every run.
func Stable(text string) string {
	return unstable.ReplaceAllStringFunc(text, func(found string) string {
		if host, _, _ := strings.Cut(found, ":"); !strings.Contains(host, "T") {
			return host + ":<port>"
		}
		return "<time>"
	})
}

// Summary returns the entry on one line that is the same in every run.
func (e *Entry) Summary() string {
	target := e.Path
	if e.Service == Stray || e.Service == Gateway || e.Path == "" {
		target = e.Host + target
	}
	if e.Query != "" {
		target += "?" + e.Query
	}
	if strings.ContainsFunc(target, func(r rune) bool { return !strconv.IsPrint(r) }) {
		target = strconv.Quote(target)
	}
	status := "unanswered"
	if e.Status != 0 {
		status = strconv.Itoa(e.Status)
	}
	words := []string{e.Service, e.Method, target, status}
	add := func(key, value string) {
		if value != "" {
			words = append(words, key+"="+value)
		}
	}
	if e.Path == "/graphql" || e.Service == Webhook {
		add("op", e.Op)
	}
	add("actor", e.Actor)
	add("origin", e.Origin)
	add("fault", e.Fault)
	add("rule", e.Rule)
	return Stable(strings.Join(words, " "))
}

// Text returns the summary and, for a write to a forge, the body on an indented line below it.
// Prompts are left out, as agents put dates and folders in them.
func (e *Entry) Text() string {
	if !e.Write || len(e.Body) == 0 || e.Service != GitHub && e.Service != Linear {
		return e.Summary() + "\n"
	}
	body := Stable(Payload(e.Body.compact()).String())
	return e.Summary() + "\n    " + strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n    ") + "\n"
}

// WriteText writes the Text of each entry that matches.
func (l *Ledger) WriteText(w io.Writer, f Filter) error {
	out := bufio.NewWriter(w)
	for e := range l.Find(f) {
		_, _ = out.WriteString(e.Text()) // Flush reports the first error
	}
	return errors.Join(out.Flush(), l.Err())
}

// WriteJSON writes each entry that matches as one line of a ledger file.
func (l *Ledger) WriteJSON(w io.Writer, f Filter) error {
	out := bufio.NewWriter(w)
	encoder := plainjson.NewEncoder(out)
	for e := range l.Find(f) {
		if err := encoder.Encode(e); err != nil {
			return fmt.Errorf("write ledger: %w", err)
		}
	}
	return errors.Join(out.Flush(), l.Err())
}

// ReadJSON reads a ledger file.
func ReadJSON(r io.Reader) ([]Entry, error) {
	var entries []Entry
	for decoder := json.NewDecoder(r); ; {
		var e Entry
		switch err := decoder.Decode(&e); {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return nil, fmt.Errorf("read ledger entry %d: %w", len(entries)+1, err)
		case e.V != Version:
			return nil, fmt.Errorf("read ledger entry %d: it has format version %d, and this forgerig reads %d", len(entries)+1, e.V, Version)
		}
		entries = append(entries, e)
	}
}
