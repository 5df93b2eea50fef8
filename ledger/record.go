package ledger

import (
	"encoding/binary"
	"net/http"
	"slices"
	"strings"
)

// record is all that stays in memory of an entry: 56 bytes, with no pointer for the collector to follow.
type record struct {
	time   int64
	parts  [partCount]blob
	status int32
	stage  stage
	write  bool
	// opaque is set if the body is in an encoding that could not be undone.
	opaque bool
}

type stage uint8

const (
	begun stage = iota
	updated
	finished
)

// The parts of an entry. Each has a store of its own, so that a search reads only those that it needs.
const (
	partHead = iota // the text of the Call and the Note
	partHeader
	partBody
	partResponseHeader
	partResponse
	partCount
)

type partSet uint8

const allParts partSet = 1<<partCount - 1

// chunkSize is how many records are allocated together. One slice would need twice its memory to grow.
const chunkSize = 4096

type records struct {
	chunks [][]record
	len    int
}

func (r *records) add() *record {
	if r.len%chunkSize == 0 {
		r.chunks = append(r.chunks, make([]record, 0, min(r.len, chunkSize)))
	}
	r.chunks[r.len/chunkSize] = append(r.chunks[r.len/chunkSize], record{})
	r.len++
	return r.at(r.len)
}

func (r *records) at(seq int) *record { return &r.chunks[(seq-1)/chunkSize][(seq-1)%chunkSize] }

func headFields(e *Entry) [14]*string {
	return [...]*string{&e.Service, &e.Method, &e.Host, &e.Path, &e.RawPath, &e.Query, &e.Op, &e.Actor, &e.Origin, &e.Rule, &e.Hint, &e.Check, &e.Fault, &e.Needs}
}

func appendHead(flat []byte, e *Entry) []byte {
	for _, field := range headFields(e) {
		flat = append(binary.AppendUvarint(flat, uint64(len(*field))), *field...)
	}
	return flat
}

func expandHead(e *Entry, flat []byte) {
	text, at := string(flat), 0
	for _, field := range headFields(e) {
		size, width := binary.Uvarint(flat[at:])
		at += width + int(size)
		*field = text[at-int(size) : at]
	}
}

// appendHeader writes one "name:value" line a value, in order, so that equal headers give equal bytes.
func appendHeader(flat []byte, header http.Header) []byte {
	names := make([]string, 0, 32)
	for name := range header {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		for _, value := range header[name] {
			flat = append(append(append(append(flat, name...), ':'), value...), '\n')
		}
	}
	return flat
}

func expandHeader(flat []byte) http.Header {
	if len(flat) == 0 {
		return nil
	}
	header := http.Header{}
	for line := range strings.Lines(string(flat)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		header.Add(name, value)
	}
	return header
}
