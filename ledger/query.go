package ledger

import (
	"context"
	"iter"
)

// Get returns the entry with the given sequence number, from 1 to Len.
func (l *Ledger) Get(seq int) Entry {
	var e Entry
	l.load(&e, seq, allParts)
	l.Secrets.redactEntry(&e)
	return e
}

// All yields every entry, of every origin.
func (l *Ledger) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for seq := range l.Len() {
			if !yield(l.Get(seq + 1)) {
				return
			}
		}
	}
}

// Find yields the entries that match, in order.
func (l *Ledger) Find(f Filter) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for seq := range l.matching(f, 1) {
			if !yield(l.Get(seq)) {
				return
			}
		}
	}
}

// Count returns the number of entries that match.
func (l *Ledger) Count(f Filter) int {
	n := 0
	for range l.matching(f, 1) {
		n++
	}
	return n
}

// Wait returns once n entries match, at once if they already do. A request counts when it has
// been answered or is being held, so that what follows the wait can rely on its effect.
func (l *Ledger) Wait(ctx context.Context, n int, f Filter) error {
	var e Entry
	var open []int // in flight, and so still able to match
	for next := 1; ; {
		l.mu.Lock()
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		changed := l.changed
		for ; next <= l.records.len; next++ {
			open = append(open, next)
		}
		l.mu.Unlock()

		stillOpen := open[:0]
		for _, seq := range open {
			if stage, ok := l.match(&e, seq, f); ok && stage != begun {
				n--
			} else if stage != finished {
				stillOpen = append(stillOpen, seq)
			}
		}
		if open = stillOpen; n <= 0 {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Flagged yields the entries that fail a closing check.
func (l *Ledger) Flagged() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var e Entry
		for seq := range l.Len() {
			if l.load(&e, seq+1, 0); e.Check != "" && !yield(l.Get(e.Seq)) {
				return
			}
		}
	}
}

// Matches reports whether an entry matches, be it a snapshot or a request on its way in.
func (l *Ledger) Matches(f Filter, e *Entry) bool {
	return f.matchesHead(e, l.Secrets) && f.matchesParts(e, l.Secrets)
}

// matching yields the sequence numbers of the matches, starting at from.
func (l *Ledger) matching(f Filter, from int) iter.Seq[int] {
	return func(yield func(int) bool) {
		var e Entry
		for seq, end := from, l.Len(); seq <= end; seq++ {
			if _, ok := l.match(&e, seq, f); ok && !yield(seq) {
				return
			}
		}
	}
}

// match loads bodies and headers into the scratch entry only if the rest of the filter holds.
func (l *Ledger) match(e *Entry, seq int, f Filter) (stage, bool) {
	stage := l.load(e, seq, 0).stage
	if !f.matchesHead(e, l.Secrets) {
		return stage, false
	}
	if f.parts != 0 {
		l.load(e, seq, f.parts)
	}
	return stage, f.matchesParts(e, l.Secrets)
}
