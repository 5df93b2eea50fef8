package gitstore

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// flush lets git see every object written so far, by putting the new ones in one pack.
// It returns the repository's folder.
func (s *Store) flush() (string, error) {
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()
	if err := s.disk.create(); err != nil {
		return "", fmt.Errorf("make a git folder: %w", err)
	}
	s.mu.RLock()
	ids := s.pending
	s.mu.RUnlock()
	if len(ids) == 0 {
		return s.disk.dir, nil
	}
	if err := s.writePack(s.disk.packPath(ids[0]), ids); err != nil {
		return "", fmt.Errorf("write git objects: %w", err)
	}
	s.mu.Lock()
	s.pending = s.pending[len(ids):]
	s.mu.Unlock()
	return s.disk.dir, nil
}

// writePack does not compress: the pack lives for one test, and crosses only loopback.
func (s *Store) writePack(path string, ids []string) error {
	file, err := os.Create(path + ".pack")
	if err != nil {
		return err
	}
	defer file.Close()
	var (
		index idxfile.Writer
		sum   = sha1.New()
		out   = bufio.NewWriterSize(io.MultiWriter(file, sum), 64<<10)
		entry = binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(ids)))
	)
	offset, _ := out.Write(entry) // Flush reports a failed write
	for _, id := range ids {
		found, _ := s.inMemory(id)
		entry = appendPacked(entry[:0], found)
		index.Add(plumbing.NewHash(id), uint64(offset), crc32.ChecksumIEEE(entry))
		n, _ := out.Write(entry)
		offset += n
	}
	if err := out.Flush(); err != nil {
		return err
	}
	checksum := plumbing.Hash(sum.Sum(nil))
	if _, err := file.Write(checksum[:]); err != nil {
		return err
	}
	return writeIndex(path+".idx", &index, checksum)
}

// writeIndex renames the index into place, since a running git may look at any moment.
func writeIndex(path string, writer *idxfile.Writer, checksum plumbing.Hash) error {
	if err := writer.OnFooter(checksum); err != nil {
		return err
	}
	index, err := writer.Index()
	if err != nil {
		return err
	}
	var data bytes.Buffer
	if _, err := idxfile.NewEncoder(&data).Encode(index); err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(path+".new", data.Bytes(), 0o600), os.Rename(path+".new", path))
}

// appendPacked appends an object's header, and its data as a zlib stream of stored blocks.
// compress/zlib would allocate a megabyte to do the same.
func appendPacked(out []byte, o object) []byte {
	first, rest := byte(o.kind)<<4|byte(len(o.data)&0xf), uint64(len(o.data)>>4)
	if rest == 0 {
		out = append(out, first)
	} else {
		out = binary.AppendUvarint(append(out, first|0x80), rest)
	}
	out = append(out, 0x78, 0x01)
	for block := range slices.Chunk(o.data, math.MaxUint16) {
		out = binary.LittleEndian.AppendUint16(append(out, 0), uint16(len(block)))
		out = append(binary.LittleEndian.AppendUint16(out, ^uint16(len(block))), block...)
	}
	out = append(out, 1, 0, 0, 0xff, 0xff) // an empty final block
	return binary.BigEndian.AppendUint32(out, adler32.Checksum(o.data))
}
