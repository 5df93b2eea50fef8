package ledger

import (
	"bytes"
	"cmp"
	"iter"
	"strings"
)

// OpSandboxEnv is the op of the gateway entry whose body holds a new sandbox's variables, one a line.
const OpSandboxEnv = "sandbox.env"

// The parts of a request in which a secret can be sent.
const (
	InURL    = "url" // the host or the path
	InQuery  = "query"
	InHeader = "header"
	InBody   = "body"
)

// Sent is a secret that a request carried.
type Sent struct {
	Sighting
	// Part is where in the request, such as InHeader.
	Part string
	// Field names the header or the query parameter.
	Field string
	// Unsearched stands in place of a sighting, and says why the part could not be searched.
	Unsearched error
}

// SentSecrets yields each request that carried a secret, rightly or not, with what it carried.
// The entry has no headers or bodies, and is not redacted.
func (l *Ledger) SentSecrets() iter.Seq2[Entry, []Sent] {
	return func(yield func(Entry, []Sent) bool) {
		// A client that polls sends the same bytes again and again, which are searched once.
		var urls, headers, bodies memo
		var e Entry
		for seq := range l.Len() {
			r := l.load(&e, seq+1, 0)
			parts := r.parts
			sent := urls.get(nil, parts[partHead], func() []Sent { return l.Secrets.inURL(e.Call) })
			sent = headers.get(sent, parts[partHeader], func() []Sent {
				return l.Secrets.inFields(InHeader, string(l.data(partHeader, parts[partHeader])), "\n", ":")
			})
			sent = bodies.get(sent, parts[partBody], func() []Sent { return l.Secrets.inBody(l.data(partBody, parts[partBody])) })
			if r.opaque {
				sent = append(sent, Sent{Part: InBody, Unsearched: errEncoded})
			}
			if len(sent) > 0 && !yield(e, sent) {
				return
			}
		}
	}
}

// memo keeps the results of recent searches.
type memo map[blob][]Sent

// get appends the result for key to sent.
func (m *memo) get(sent []Sent, key blob, search func() []Sent) []Sent {
	found, known := (*m)[key]
	if !known {
		if *m == nil || len(*m) >= 1024 {
			*m = memo{}
		}
		found = search()
		(*m)[key] = found
	}
	return append(sent, found...)
}

func (l *Ledger) data(part int, b blob) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	data, err := l.blobs[part].get(b)
	l.readErr = cmp.Or(l.readErr, err)
	return bytes.Clone(data)
}

func (s *Secrets) in(part, field, text string) []Sent {
	var sent []Sent
	for _, sighting := range s.Find(text) {
		sent = append(sent, Sent{Sighting: sighting, Part: part, Field: field})
	}
	return sent
}

func (s *Secrets) inBody(body []byte) []Sent {
	var sent []Sent
	found, err := s.SearchData(body)
	for _, sighting := range found {
		sent = append(sent, Sent{Sighting: sighting, Part: InBody})
	}
	if err != nil {
		sent = append(sent, Sent{Part: InBody, Unsearched: err})
	}
	return sent
}

func (s *Secrets) inURL(call Call) []Sent {
	return append(s.in(InURL, "", call.Host+call.Path), s.inFields(InQuery, call.Query, "&", "=")...)
}

// inFields searches a list of names and values.
func (s *Secrets) inFields(part, list, between, afterName string) []Sent {
	var sent []Sent
	for field := range strings.SplitSeq(list, between) {
		name, _, _ := strings.Cut(field, afterName)
		sent = append(sent, s.in(part, name, field)...)
	}
	return sent
}
