package ledger

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"os"
	"slices"
	"sync"
)

// segmentSize is how many bytes a store gathers before they move to its file.
const segmentSize = 256 << 10

// blob locates bytes in a blobStore. The zero value is no bytes.
type blob struct{ segment, end uint32 }

// blobStore is an append-only log of byte strings, each followed by its length. Bytes that were stored
// recently are not stored again, which makes a client that polls cheap to record. Reading in order
// costs one read of the file for each segment. The caller does the locking.
type blobStore struct {
	// Until writing is done, it owns the file, the last segment and spare, which is the next tail.
	writing  sync.WaitGroup
	file     *os.File
	fileSize int64
	segments []segment
	spare    []byte
	// tail is the segment that is being filled.
	tail   []byte
	recent [64]struct {
		hash uint64
		blob blob
	}
	// cached has room for neighbours, since requests do not end in the order in which they began.
	cached [4]struct {
		segment uint32
		data    []byte
	}
}

type segment struct {
	offset int64
	size   int
	// kept holds the bytes if the disk refused them, so that nothing is lost.
	kept []byte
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
	slot, current := &s.recent[h.hash%uint64(len(s.recent))], uint32(len(s.segments))
	// To point far back for a few bytes would have a reader load a whole segment for them.
	if slot.hash == h.hash && (slot.blob.segment == current || len(h.data) >= segmentSize/2) {
		return slot.blob
	}
	s.tail = binary.LittleEndian.AppendUint32(append(slices.Grow(s.tail, len(h.data)+4), h.data...), uint32(len(h.data)))
	slot.hash, slot.blob = h.hash, blob{current, uint32(len(s.tail))}
	if len(s.tail) >= segmentSize {
		s.spill()
	}
	return slot.blob
}

// spill writes the tail in the background, since every request waits for the caller's lock.
func (s *blobStore) spill() {
	s.writing.Wait()
	s.segments = append(s.segments, segment{offset: s.fileSize, size: len(s.tail)})
	full, data := &s.segments[len(s.segments)-1], s.tail
	s.tail, s.spare = s.spare, nil
	s.writing.Go(func() {
		if s.write(data) != nil {
			full.kept = data
		} else if cap(data) <= 4*segmentSize {
			s.spare = data[:0]
		}
	})
}

func (s *blobStore) write(data []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "forgerig-ledger-"); err != nil {
			return err
		}
		// Where the system allows it, the name goes at once, so that a killed run leaves nothing.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.WriteAt(data, s.fileSize)
	s.fileSize += int64(len(data))
	return err
}

// get returns the bytes, which are good until the next call.
func (s *blobStore) get(b blob) ([]byte, error) {
	if b == (blob{}) {
		return nil, nil
	}
	data, err := s.segment(b.segment)
	if err != nil {
		return nil, fmt.Errorf("read ledger: %w", err)
	}
	end := b.end - 4
	return data[end-binary.LittleEndian.Uint32(data[end:]) : end], nil
}

func (s *blobStore) segment(n uint32) ([]byte, error) {
	if int(n) == len(s.segments) {
		return s.tail, nil
	}
	s.writing.Wait()
	wanted, slot := s.segments[n], &s.cached[n%uint32(len(s.cached))]
	if wanted.kept != nil {
		return wanted.kept, nil
	}
	if slot.segment != n || slot.data == nil {
		slot.segment, slot.data = n, slices.Grow(slot.data[:0], wanted.size)[:wanted.size]
		if _, err := s.file.ReadAt(slot.data, wanted.offset); err != nil {
			slot.data = nil
			return nil, err
		}
	}
	return slot.data, nil
}

func (s *blobStore) close() error {
	s.writing.Wait()
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	return err
}
