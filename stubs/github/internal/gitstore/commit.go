package gitstore

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Signature says who did something, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Commit is a commit object.
type Commit struct {
	ID                string
	Tree              string
	Parents           []string
	Author, Committer Signature
	// Message is as stored, with any final newline.
	Message string
	// Signed is the armoured signature, if there is one.
	Signed string
}

// Tag is an annotated tag.
type Tag struct {
	ID      string
	Name    string
	Object  string
	Kind    Kind
	Tagger  Signature
	Message string
}

// Subject returns the first paragraph of the message on one line, as git's %s does.
func (c *Commit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n\n")
	return strings.ReplaceAll(subject, "\n", " ")
}

// Body returns the message after its subject.
func (c *Commit) Body() string {
	_, body, _ := strings.Cut(strings.TrimSpace(c.Message), "\n\n")
	return strings.TrimLeft(body, "\n")
}

// Encode returns the commit as git stores it.
func (c Commit) Encode() []byte {
	out := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		out = fmt.Appendf(out, "parent %s\n", parent)
	}
	out = fmt.Appendf(out, "author %s\ncommitter %s\n", c.Author, c.Committer)
	if c.Signed != "" {
		out = fmt.Appendf(out, "gpgsig %s\n", strings.ReplaceAll(c.Signed, "\n", "\n "))
	}
	return fmt.Appendf(out, "\n%s", c.Message)
}

// WriteCommit stores a commit, whose tree and parents the store must have, and returns its id.
func (s *Store) WriteCommit(c Commit) string { return s.write(KindCommit, c.Encode()) }

// Commit returns a commit.
func (s *Store) Commit(id string) (*Commit, error) {
	if cached, ok := s.commits.Load(id); ok {
		return cached.(*Commit), nil
	}
	data, err := s.read(KindCommit, id)
	if err != nil {
		return nil, err
	}
	c := &Commit{ID: id}
	c.Message = parseHeaders(data, func(key, value string) {
		switch key {
		case "tree":
			c.Tree = value
		case "parent":
			c.Parents = append(c.Parents, value)
		case "author":
			c.Author = parseSignature(value)
		case "committer":
			c.Committer = parseSignature(value)
		case "gpgsig":
			c.Signed = value
		}
	})
	if s.disk.isShallow(id) {
		c.Parents = nil
	}
	s.commits.Store(id, c)
	return c, nil
}

// WriteTag stores an annotated tag and returns its id.
func (s *Store) WriteTag(t Tag) string {
	return s.write(KindTag, fmt.Appendf(nil, "object %s\ntype %s\ntag %s\ntagger %s\n\n%s", t.Object, t.Kind, t.Name, t.Tagger, t.Message))
}

// Tag returns an annotated tag.
func (s *Store) Tag(id string) (*Tag, error) {
	data, err := s.read(KindTag, id)
	if err != nil {
		return nil, err
	}
	t := &Tag{ID: id}
	t.Message = parseHeaders(data, func(key, value string) {
		switch key {
		case "object":
			t.Object = value
		case "type":
			t.Kind, err = plumbing.ParseObjectType(value)
		case "tag":
			t.Name = value
		case "tagger":
			t.Tagger = parseSignature(value)
		}
	})
	return t, err
}

// Peel follows annotated tags to the object that they name. Any other id comes back as it is.
func (s *Store) Peel(id string) string {
	for {
		if _, isCommit := s.commits.Load(id); isCommit {
			return id
		}
		tag, err := s.Tag(id)
		if err != nil {
			return id
		}
		id = tag.Object
	}
}

// parseHeaders calls visit for each header of a commit or tag, and returns the message.
func parseHeaders(data []byte, visit func(key, value string)) string {
	headers, message, _ := strings.Cut(string(data), "\n\n")
	const fold = "\x00" // stands for a line break inside a value
	for line := range strings.SplitSeq(strings.ReplaceAll(headers, "\n ", fold), "\n") {
		key, value, _ := strings.Cut(line, " ")
		visit(key, strings.ReplaceAll(value, fold, "\n"))
	}
	return message
}

// String returns the signature as a header holds it, without the characters that would end a part early.
func (s Signature) String() string {
	clean := func(text string) string {
		return strings.TrimSpace(strings.Map(func(r rune) rune {
			if strings.ContainsRune("<>\n\x00", r) {
				return -1
			}
			return r
		}, text))
	}
	return fmt.Sprintf("%s <%s> %d %s", clean(s.Name), clean(s.Email), max(s.When.Unix(), 0), s.When.Format("-0700"))
}

// parseSignature is as lenient as git: a date that cannot be read is the epoch.
func parseSignature(text string) Signature {
	name, rest, _ := strings.Cut(text, "<")
	email, date, _ := strings.Cut(rest, ">")
	stamp, zone, _ := strings.Cut(strings.TrimSpace(date), " ")
	seconds, _ := strconv.ParseInt(stamp, 10, 64)
	offset, _ := strconv.Atoi(zone)
	when := time.Unix(seconds, 0).In(time.FixedZone("", offset/100*3600+offset%100*60))
	return Signature{Name: strings.TrimSpace(name), Email: email, When: when}
}
