package ledger

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// A file is searched in pieces that overlap by more than the longest spelling of a secret.
	filePiece   = 1 << 20
	fileOverlap = 32 << 10

	// maxDecoded is the largest request body that is recorded with its Content-Encoding undone.
	maxDecoded = 32 << 20
	// An archive may unpack to this many times its size, plus the allowance. That bounds the time that a bomb takes.
	maxInflation, inflationAllowance = 100, 64 << 20
)

var (
	errEncoded  = errors.New("its Content-Encoding is neither gzip nor deflate, or it unpacks to over 32 MiB")
	errInflated = errors.New("it unpacks to over 64 MiB plus 100 times its size")
)

// decodeBody undoes a request's Content-Encoding, so that filters, redaction and the leak check see
// the text. If it cannot, it returns the body as it is, and whether that hides what it holds.
func decodeBody(header http.Header, body []byte) (decoded []byte, opaque bool) {
	if len(body) == 0 || header["Content-Encoding"] == nil {
		return body, false
	}
	for _, coding := range slices.Backward(strings.Split(strings.Join(header["Content-Encoding"], ","), ",")) {
		var r io.Reader
		var err error
		switch strings.ToLower(strings.TrimSpace(coding)) {
		case "", "identity":
			continue
		case "gzip", "x-gzip":
			r, err = gzip.NewReader(bytes.NewReader(body))
		case "deflate":
			if r, err = zlib.NewReader(bytes.NewReader(body)); err != nil {
				r, err = flate.NewReader(bytes.NewReader(body)), nil // some clients leave the wrapper off
			}
		default:
			err = errEncoded
		}
		if decoded = nil; err == nil {
			decoded, err = io.ReadAll(io.LimitReader(r, maxDecoded+1))
		}
		// Of a body that was cut short, the start has still been sent.
		if len(decoded) > maxDecoded || err != nil && (len(decoded) == 0 || !errors.Is(err, io.ErrUnexpectedEOF)) {
			return body, !utf8.Valid(body)
		}
		body = decoded
	}
	return body, false
}

// SearchFile calls found for the secrets in a file, and for those in the gzip and zip archives that it is or holds,
// one level deep. The member is "" unless an archive names it. A secret may be reported twice.
func (s *Secrets) SearchFile(file io.ReaderAt, size int64, found func(member string, s Sighting)) error {
	search := fileSearch{secrets: s, found: found, budget: io.LimitedReader{N: inflationAllowance + (maxInflation+1)*size}}
	var marks []mark
	err := search.stream("", io.NewSectionReader(file, 0, size), func(offset int64, piece []byte) {
		marks = append(marks, findMarks(piece, offset, allMarks)...)
	})
	if err := cmp.Or(err, search.unpack(file, size, marks)); err != nil {
		return err
	} else if search.budget.N == 0 {
		return errInflated
	}
	return nil
}

type fileSearch struct {
	secrets *Secrets
	found   func(member string, s Sighting)
	budget  io.LimitedReader
	buffer  bytes.Buffer
	gzip    gzip.Reader
}

// unpack searches the archives at the marks. What is damaged can be read by nobody, and so is searched as far as it can be.
func (s *fileSearch) unpack(file io.ReaderAt, size int64, marks []mark) (err error) {
	// A gzip reader that looks for a further stream takes this much of what follows.
	const gzipHeader = 10
	r := bufio.NewReader(nil)
	var done int64
	for _, m := range marks {
		if m.at < done || s.budget.N == 0 || err != nil {
			continue
		}
		rest := io.NewSectionReader(file, m.at, size-m.at)
		r.Reset(rest)
		var overrun int64
		switch m.kind {
		case zipEnd:
			var record [22]byte // its last two bytes give the length of a comment
			_, _ = io.ReadFull(r, record[:])
			err = s.zip(file, min(size, m.at+int64(len(record))+int64(binary.LittleEndian.Uint16(record[20:]))))
		case gzipStart:
			if overrun = gzipHeader; s.gzip.Reset(r) == nil {
				_ = s.stream("", &s.gzip, nil)
			}
		default:
			data := readBase64(r)
			err = s.unpack(bytes.NewReader(data), int64(len(data)), findMarks(data, 0, rawMarks))
		}
		read, _ := rest.Seek(0, io.SeekCurrent)
		done = m.at + max(1, read-int64(r.Buffered())-overrun)
	}
	return err
}

func (s *fileSearch) zip(file io.ReaderAt, size int64) error {
	archive, _ := zip.NewReader(file, size)
	if archive == nil {
		return nil
	}
	for _, member := range archive.File {
		if content, err := member.Open(); errors.Is(err, zip.ErrAlgorithm) {
			return err
		} else if err == nil {
			_, _ = s.stream(member.Name, content, nil), content.Close()
		}
	}
	return nil
}

// stream searches r piece by piece, and shows each piece to see, if there is one.
func (s *fileSearch) stream(member string, r io.Reader, see func(offset int64, piece []byte)) error {
	s.budget.R = r
	s.buffer.Reset()
	for offset := int64(0); ; offset += int64(len(s.buffer.Next(s.buffer.Len() - fileOverlap))) {
		_, err := io.CopyN(&s.buffer, &s.budget, filePiece)
		if see != nil {
			see(offset, s.buffer.Bytes())
		}
		for _, sighting := range s.secrets.Find(s.buffer.String()) {
			s.found(member, sighting)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// SearchData is SearchFile for a file in memory. It returns each secret once.
func (s *Secrets) SearchData(data []byte) (found []Sighting, err error) {
	if findMarks(data, 0, allMarks) == nil {
		return s.Find(string(data)), nil
	}
	err = s.SearchFile(bytes.NewReader(data), int64(len(data)), func(_ string, sighting Sighting) {
		if !slices.Contains(found, sighting) {
			found = append(found, sighting)
		}
	})
	return found, err
}
