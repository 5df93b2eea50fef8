package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"sync"
	"time"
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
	records records
	// ended counts the records in the finished stage.
	ended int
	blobs [partCount]blobStore
	// streaming holds the response so far of each entry in the updated stage.
	streaming map[int][]byte
	// changed is closed at the next change. It is nil while nobody waits.
	changed chan struct{}
	readErr error
}

// New returns an empty ledger that stamps entries with the given clock, or the real one if nil.
func New(now func() time.Time) *Ledger {
	if now == nil {
		now = time.Now
	}
	return &Ledger{Secrets: &Secrets{}, now: now, streaming: map[int][]byte{}}
}

// Room on the stack for the usual head and header.
const headRoom, headerRoom = 256, 1024

// Begin implements Sink.
func (l *Ledger) Begin(e *Entry) {
	head, header := hash(appendHead(make([]byte, 0, headRoom), e)), hash(appendHeader(make([]byte, 0, headerRoom), e.Header))
	decoded, opaque := decodeBody(e.Header, e.Body)
	body := hash(decoded)

	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.records.add()
	e.V, e.Seq, e.Time = Version, l.records.len, l.now()
	r.time, r.status, r.write, r.opaque = e.Time.UnixNano(), int32(e.Status), e.Write, opaque
	l.putLocked(r, partHead, head)
	l.putLocked(r, partHeader, header)
	l.putLocked(r, partBody, body)
}

// Update implements Sink. Until Finish, the caller may only append to e.Response.
func (l *Ledger) Update(e *Entry) { l.advance(e, updated, nil) }

// Finish implements Sink.
func (l *Ledger) Finish(e *Entry) { l.advance(e, finished, e.Response) }

func (l *Ledger) advance(e *Entry, to stage, wholeResponse []byte) {
	head, header := hash(appendHead(make([]byte, 0, headRoom), e)), hash(appendHeader(make([]byte, 0, headerRoom), e.ResponseHeader))
	response := hash(wholeResponse)

	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.records.at(e.Seq)
	if to == finished && r.stage != finished {
		l.ended++
	}
	r.stage, r.status, r.write = to, int32(e.Status), e.Write
	l.putLocked(r, partHead, head)
	l.putLocked(r, partResponseHeader, header)
	l.putLocked(r, partResponse, response)
	if r.parts[partBody] == (blob{}) && len(e.Body) > 0 {
		l.putLocked(r, partBody, hash(e.Body)) // a handler's summary of a git push
	}
	if to == updated {
		l.streaming[e.Seq] = e.Response
	} else {
		delete(l.streaming, e.Seq)
	}
	l.wakeLocked()
}

func (l *Ledger) putLocked(r *record, part int, data hashed) { r.parts[part] = l.blobs[part].put(data) }

// Add records an entry that is already complete.
func (l *Ledger) Add(e Entry) {
	l.Begin(&e)
	l.Finish(&e)
}

// Len returns the number of entries, of every origin.
func (l *Ledger) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.records.len
}

// Ended returns the number of entries whose request is over. The others are in flight.
func (l *Ledger) Ended() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ended
}

// Err reports whether a body that went to disk could not be read back. Answers given since are incomplete.
func (l *Ledger) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readErr
}

// Close releases the files that large ledgers use, and reports Err.
func (l *Ledger) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.readErr
	for part := range l.blobs {
		err = errors.Join(err, l.blobs[part].close())
	}
	return err
}

func (l *Ledger) wakeLocked() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// load fills e with an entry as it was recorded, secrets included: its head, and the wanted parts.
func (l *Ledger) load(e *Entry, seq int, wanted partSet) record {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.records.at(seq)
	get := func(part int) []byte {
		if part != partHead && wanted&(1<<part) == 0 {
			return nil
		} else if part == partResponse && r.stage == updated {
			return l.streaming[seq]
		}
		data, err := l.blobs[part].get(r.parts[part])
		l.readErr = cmp.Or(l.readErr, err)
		return data
	}
	*e = Entry{
		V: Version, Seq: seq, Time: time.Unix(0, r.time).UTC(), Status: int(r.status), Call: Call{Write: r.write},
		Header: expandHeader(get(partHeader)), Body: bytes.Clone(get(partBody)),
		ResponseHeader: expandHeader(get(partResponseHeader)), Response: bytes.Clone(get(partResponse)),
	}
	expandHead(e, get(partHead))
	return *r
}
