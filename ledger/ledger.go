package ledger

import (
	"bytes"
	"errors"
	"sync"
	"time"
	"unique"
)

// Sink takes the entries of requests as they are served. A Ledger is one; a process that serves
// requests elsewhere can pass them on to one. A Sink keeps no reference to an entry after Finish.
type Sink interface {
	// Begin records a request on arrival, and sets its Seq.
	Begin(e *Entry)
	// Update publishes the state of a request that is held, or whose response is streaming.
	Update(e *Entry)
	// Finish records the outcome.
	Finish(e *Entry)
}

// Ledger is the record of one rig. It is safe for concurrent use. What it hands out are
// snapshots in which secrets stand as their names.
type Ledger struct {
	// Secrets holds the values that the ledger never shows.
	Secrets *Secrets

	now func() time.Time

	mu      sync.Mutex
	records []record
	blobs   blobStore
	// streaming holds the response so far of each entry in the updated stage.
	streaming map[int][]byte
	// changed is closed at the next change. It is nil while nobody waits.
	changed chan struct{}
	readErr error
}

type stage uint8

const (
	begun stage = iota
	updated
	finished
)

// record is an entry in under 100 bytes, so that a million fit in memory.
type record struct {
	time  int64
	head  unique.Handle[head]
	parts [partCount]blob
	stage stage
}

// head is the part of an entry that many entries have in common.
type head struct {
	Call
	Note
	status int
}

// The parts of an entry that are loaded only when needed.
const (
	partHeader = iota
	partBody
	partResponseHeader
	partResponse
	partCount
)

type partSet uint8

const allParts partSet = 1<<partCount - 1

// New returns an empty ledger that stamps entries with the given clock, or the real one if nil.
func New(now func() time.Time) *Ledger {
	if now == nil {
		now = time.Now
	}
	return &Ledger{Secrets: &Secrets{}, now: now, streaming: map[int][]byte{}}
}

func headOf(e *Entry) unique.Handle[head] { return unique.Make(head{e.Call, e.Note, e.Status}) }

// Begin implements Sink.
func (l *Ledger) Begin(e *Entry) {
	r := record{head: headOf(e)}
	header, body := hash(flattenHeader(e.Header)), hash(e.Body)

	l.mu.Lock()
	defer l.mu.Unlock()
	e.V, e.Seq, e.Time = Version, len(l.records)+1, l.now()
	r.time = e.Time.UnixNano()
	r.parts[partHeader], r.parts[partBody] = l.blobs.put(header), l.blobs.put(body)
	l.records = append(l.records, r)
}

// Update implements Sink. Until Finish, the caller may only append to e.Response.
func (l *Ledger) Update(e *Entry) {
	h := headOf(e)

	l.mu.Lock()
	defer l.mu.Unlock()
	r := &l.records[e.Seq-1]
	if r.parts[partResponseHeader].size == 0 {
		r.parts[partResponseHeader] = l.blobs.put(hash(flattenHeader(e.ResponseHeader)))
	}
	r.head, r.stage = h, updated
	l.streaming[e.Seq] = e.Response
	l.wakeLocked()
}

// Finish implements Sink.
func (l *Ledger) Finish(e *Entry) {
	h, header, response := headOf(e), hash(flattenHeader(e.ResponseHeader)), hash(e.Response)

	l.mu.Lock()
	defer l.mu.Unlock()
	r := &l.records[e.Seq-1]
	r.head, r.stage = h, finished
	if r.parts[partBody].size == 0 && len(e.Body) > 0 {
		r.parts[partBody] = l.blobs.put(hash(e.Body)) // a handler's summary of a git push
	}
	r.parts[partResponseHeader], r.parts[partResponse] = l.blobs.put(header), l.blobs.put(response)
	delete(l.streaming, e.Seq)
	l.wakeLocked()
}

// Add records an entry that is already complete.
func (l *Ledger) Add(e Entry) {
	l.Begin(&e)
	l.Finish(&e)
}

// Len returns the number of entries, of every origin.
func (l *Ledger) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.records)
}

// Err reports whether a body that went to disk could not be read back. Answers given since are incomplete.
func (l *Ledger) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readErr
}

// Close releases the file that large ledgers use, and reports Err.
func (l *Ledger) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.readErr, l.blobs.close())
}

func (l *Ledger) wakeLocked() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// load fills e with an entry as it was recorded, secrets included, and only the wanted parts.
func (l *Ledger) load(e *Entry, seq int, wanted partSet) stage {
	var parts [partCount][]byte
	l.mu.Lock()
	r := l.records[seq-1]
	for part := range parts {
		if wanted&(1<<part) == 0 {
			continue
		}
		var err error
		if part == partResponse && r.stage == updated {
			parts[part] = bytes.Clone(l.streaming[seq])
		} else if parts[part], err = l.blobs.get(r.parts[part]); err != nil {
			l.readErr = err
		}
	}
	l.mu.Unlock()

	h := r.head.Value()
	*e = Entry{
		V: Version, Seq: seq, Time: time.Unix(0, r.time).UTC(),
		Call: h.Call, Status: h.status, Note: h.Note,
		Header: expandHeader(parts[partHeader]), Body: parts[partBody],
		ResponseHeader: expandHeader(parts[partResponseHeader]), Response: parts[partResponse],
	}
	return r.stage
}
