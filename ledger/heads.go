package ledger

import "iter"

// Heads yields every entry, of every origin, without its headers and bodies. It is far cheaper than All.
func (l *Ledger) Heads() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var e Entry
		for seq := range l.Len() {
			l.load(&e, seq+1, 0)
			if l.Secrets.redactEntry(&e); !yield(e) {
				return
			}
		}
	}
}
