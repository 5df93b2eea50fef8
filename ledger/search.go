package ledger

import (
	"cmp"
	"encoding/binary"
	"net/url"
	"slices"
	"strings"
)

const (
	// anchorSize is how many bytes at the end of a spelling are looked up. Secrets share their starts.
	anchorSize = 8
	sieveBits  = 20
)

// index finds the spellings of any number of secrets in one pass over a text.
type index struct {
	// sieve has a bit set for each anchor, which spares nearly every position the map.
	sieve   [1 << sieveBits / 8]byte
	anchors map[uint64][]spelling
	short   []Secret
	known   map[Secret]bool
}

// match is a secret in a text, from start to end.
type match struct {
	Sighting
	start, end int
}

func sieveBit(anchor uint64) (at uint64, bit byte) {
	h := anchor * 0x9e3779b97f4a7c15 >> (64 - sieveBits)
	return h / 8, 1 << (h % 8)
}

func (x *index) add(secret Secret) {
	if x.known[secret] {
		return
	}
	x.known[secret] = true
	if len(fold(nil, secret.Value)) < minSearched {
		x.short = append(x.short, secret)
		return
	}
	for _, s := range spellingsOf(secret) {
		if len(s.text) < minSearched {
			continue // a piece of a key that is mostly zeros
		}
		anchor := binary.BigEndian.Uint64([]byte(s.text[len(s.text)-anchorSize:]))
		at, bit := sieveBit(anchor)
		x.sieve[at] |= bit
		x.anchors[anchor] = append(x.anchors[anchor], s)
	}
}

// search returns the matches in order of their start, the longest first. They may overlap.
func (x *index) search(text string) []match {
	if len(text) < minSearched {
		return nil
	}
	type hit struct {
		*spelling
		first int
	}
	var hits []hit
	var window uint64
	haystack := fold(slices.Grow(make([]byte, 0, 256), len(text)), text)
	for i, c := range haystack {
		window = window<<8 | uint64(c)
		if at, bit := sieveBit(window); x.sieve[at]&bit == 0 {
			continue
		}
		candidates := x.anchors[window]
		for n := range candidates {
			s := &candidates[n]
			if first := i + 1 - len(s.text); first >= 0 && string(haystack[first:i+1]) == s.text {
				hits = append(hits, hit{s, first})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(a.first-a.before-b.first+b.before, len(b.text)-len(a.text)) })

	var matches []match
	starts := unfolder{text: text}
	for _, h := range hits {
		m := match{Sighting: Sighting{Secret: h.secret, Form: h.form}}
		m.start, _ = starts.span(h.first - h.before)
		ends := starts
		_, m.end = ends.span(h.first + len(h.text) - 1 + h.after)
		if m.settleForm(text[m.start:m.end]) {
			matches = append(matches, m)
		}
	}
	return matches
}

// settleForm tells the forms apart that fold to the secret itself, and reports whether this is one.
func (m *match) settleForm(written string) bool {
	switch {
	case m.Form != FormPlain || written == strings.TrimSpace(m.Value):
		return true
	case strings.Contains(written, "%"):
		m.Form = FormURL
	default:
		m.Form = FormEscaped
	}
	unescaped, _ := url.PathUnescape(written) // what does not decode is not the secret
	return len(m.Value) >= minLoose || unescaped == m.Value
}
