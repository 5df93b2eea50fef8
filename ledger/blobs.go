package ledger

import (
	"fmt"
	"hash/maphash"
	"net/http"
	"os"
	"slices"
	"strings"
)

// spillAt is how many bytes of bodies and headers stay in memory before they move to a file.
const spillAt = 4 << 20

// blob locates bytes in a blobStore.
type blob struct {
	offset int64
	size   int64
}

// blobStore is an append-only byte log. Bytes that were stored recently are not stored again,
// which makes a client that polls cheap to record. The caller does the locking.
type blobStore struct {
	file    *os.File
	spilled int64
	tail    []byte
	recent  [128]struct {
		hash uint64
		blob blob
	}
}

var blobSeed = maphash.MakeSeed()

// hashed is data with its hash, which is worked out before the ledger's lock is taken.
type hashed struct {
	data []byte
	hash uint64
}

func hash(data []byte) hashed { return hashed{data, maphash.Bytes(blobSeed, data)} }

func (s *blobStore) put(h hashed) blob {
	if len(h.data) == 0 {
		return blob{}
	}
	slot := &s.recent[h.hash%uint64(len(s.recent))]
	if slot.hash != h.hash || slot.blob.size != int64(len(h.data)) {
		slot.hash, slot.blob = h.hash, blob{s.spilled + int64(len(s.tail)), int64(len(h.data))}
		if s.tail = append(s.tail, h.data...); len(s.tail) >= spillAt {
			s.spill()
		}
	}
	return slot.blob
}

// spill moves the tail to the file. If the disk refuses, the bytes stay in memory: nothing is lost.
func (s *blobStore) spill() {
	if s.file == nil {
		file, err := os.CreateTemp("", "forgerig-ledger-")
		if err != nil {
			return
		}
		// Where the system allows it, the name goes at once, so that a killed run leaves nothing.
		_ = os.Remove(file.Name())
		s.file = file
	}
	if _, err := s.file.WriteAt(s.tail, s.spilled); err != nil {
		return
	}
	s.spilled += int64(len(s.tail))
	if s.tail = s.tail[:0]; cap(s.tail) > 2*spillAt {
		s.tail = nil
	}
}

// get returns a copy of the bytes.
func (s *blobStore) get(b blob) ([]byte, error) {
	if b.size == 0 {
		return nil, nil
	}
	if start := b.offset - s.spilled; start >= 0 {
		return slices.Clone(s.tail[start : start+b.size]), nil
	}
	data := make([]byte, b.size)
	if _, err := s.file.ReadAt(data, b.offset); err != nil {
		return nil, fmt.Errorf("read ledger: %w", err)
	}
	return data, nil
}

func (s *blobStore) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	return err
}

// flattenHeader writes one "name:value" line a value, which is far cheaper to keep than a map.
func flattenHeader(header http.Header) []byte {
	size := 0
	for name, values := range header {
		for _, value := range values {
			size += len(name) + len(value) + 2
		}
	}
	flat := make([]byte, 0, size)
	for name, values := range header {
		for _, value := range values {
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
