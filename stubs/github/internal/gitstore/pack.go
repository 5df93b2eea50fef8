package gitstore

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

// maxCachedBases bounds the bytes kept of the objects that deltas build on.
const maxCachedBases = 32 << 20

// pack is a pack that git wrote, and so has checked.
type pack struct {
	path  string
	index *idxfile.MemoryIndex
}

// packReader reads objects by offset. Unlike go-git's, it does not hash each one again, and it can
// size an object without unpacking it. It keeps the last pack open, and is for one goroutine at a time.
type packReader struct {
	pack     *pack
	file     *os.File
	buffer   bufio.Reader
	inflater io.ReadCloser
	bases    map[int64]object
	cached   int
}

// packedHead is what precedes an object's data. For a delta, base is the offset of what it builds on.
type packedHead struct {
	kind       Kind
	size, base int64
}

func (r *packReader) use(p *pack) (err error) {
	if r.pack == p {
		return nil
	}
	r.close()
	if r.file, err = os.Open(p.path); err == nil {
		r.pack, r.bases, r.cached = p, map[int64]object{}, 0
	}
	return err
}

func (r *packReader) close() {
	_ = r.file.Close() // it was only read, and may be nil
	r.pack = nil
}

func (r *packReader) head(offset int64) (head packedHead, err error) {
	r.buffer.Reset(io.NewSectionReader(r.file, offset, math.MaxInt64-offset))
	first, err := r.buffer.ReadByte()
	var high uint64
	if first&0x80 != 0 {
		high, err = binary.ReadUvarint(&r.buffer)
	}
	switch head = (packedHead{kind: Kind(first >> 4 & 7), size: int64(high)<<4 | int64(first&0xf)}); {
	case err != nil:
	case head.kind == plumbing.OFSDeltaObject:
		head.base, err = gitbinary.ReadVariableWidthInt(&r.buffer)
		head.base = offset - head.base
	case head.kind == plumbing.REFDeltaObject:
		var id plumbing.Hash
		if _, err = io.ReadFull(&r.buffer, id[:]); err == nil {
			head.base, err = r.pack.index.FindOffset(id)
		}
	}
	return head, err
}

// inflate returns the first bytes after the head that was just read.
func (r *packReader) inflate(size int64) (data []byte, err error) {
	if reusable, ok := r.inflater.(zlib.Resetter); ok {
		err = reusable.Reset(&r.buffer, nil)
	} else {
		r.inflater, err = zlib.NewReader(&r.buffer)
	}
	if err != nil {
		return nil, fmt.Errorf("unpack an object: %w", err)
	}
	data = make([]byte, size)
	_, err = io.ReadFull(r.inflater, data)
	return data, err
}

func (r *packReader) object(offset int64) (object, error) {
	if cached, ok := r.bases[offset]; ok {
		return cached, nil
	}
	head, err := r.head(offset)
	if err != nil {
		return object{}, err
	}
	data, err := r.inflate(head.size)
	if err != nil || !head.kind.IsDelta() {
		return object{head.kind, data}, err
	}
	base, err := r.object(head.base)
	if err != nil {
		return object{}, err
	}
	if _, ok := r.bases[head.base]; !ok {
		if r.cached += len(base.data); r.cached > maxCachedBases {
			r.bases, r.cached = map[int64]object{}, len(base.data)
		}
		r.bases[head.base] = base
	}
	data, err = packfile.PatchDelta(base.data, data)
	return object{base.kind, data}, err
}

func (r *packReader) stat(offset int64) (Kind, int64, error) {
	head, err := r.head(offset)
	if err != nil || !head.kind.IsDelta() {
		return head.kind, head.size, err
	}
	// A delta starts with the size of its base, and then that of its result.
	start, err := r.inflate(min(head.size, 2*binary.MaxVarintLen64))
	_, skip := binary.Uvarint(start)
	size, _ := binary.Uvarint(start[max(skip, 0):])
	for err == nil && head.kind.IsDelta() {
		head, err = r.head(head.base)
	}
	return head.kind, int64(size), err
}
