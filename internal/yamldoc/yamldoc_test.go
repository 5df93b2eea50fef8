package yamldoc

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type shelf struct {
	Title string          `yaml:"title"`
	Count int             `yaml:"count"`
	Open  bool            `yaml:"open"`
	Wait  time.Duration   `yaml:"wait"`
	Tags  []string        `yaml:"tags"`
	Extra json.RawMessage `yaml:"extra"`
	Books []book          `yaml:"books"`
}

type book struct {
	Name   string `yaml:",key"`
	Author string `yaml:"author"`
	Pages  int    `yaml:"pages"`
}

func decodeShelf(text string) (*shelf, *Doc, error) {
	s := &shelf{}
	doc, err := Decode(Source{Name: "f.yaml", Data: []byte(text)}, s)
	return s, doc, err
}

func TestDecode_Values(t *testing.T) {
	s, _, err := decodeShelf(`---
title: 1.10
wait: 90s
tags: one
extra: {z: [1, true, null, "<&>"], a: 2026-01-02}
books:
  z: &base {author: ann, pages: 3}
  a: {<<: *base, pages: 4}
  empty:
---
`)
	require.NoError(t, err)
	assert.Equal(t, &shelf{
		Title: "1.10", Wait: 90 * time.Second, Tags: []string{"one"},
		Extra: json.RawMessage(`{"z":[1,true,null,"<&>"],"a":"2026-01-02"}`),
		Books: []book{{"z", "ann", 3}, {"a", "ann", 4}, {Name: "empty"}},
	}, s)
}

func TestDecode_Mistakes(t *testing.T) {
	for text, want := range map[string]string{
		"open: true\ntitel: x":          `f.yaml:2: unknown key "titel" in the document (did you mean "title"?)`,
		"books:\n  a:\n    page: 1":     `f.yaml:3: unknown key "page" in "a" (did you mean "pages"?)`,
		"count: 1.5":                    `f.yaml:1: "count" must be a whole number, not "1.5"`,
		"open: maybe":                   `f.yaml:1: "open" must be true or false, not "maybe"`,
		"wait: 5":                       `f.yaml:1: "wait" must be a duration with a unit, such as 30s, not "5"`,
		"books: [a]":                    `f.yaml:1: "books" must be a mapping, not a list`,
		"title: a\ntitle: b":            `f.yaml:2: key "title" is already set on line 1`,
		"```yaml\nbooks: {}\n```":       `f.yaml:1: invalid YAML: the line is a Markdown fence; remove it`,
		"books:\n  a:\u00a0x\n  b: {}":  "f.yaml:3: invalid YAML: mapping values are not allowed in this context; this line or the one before has a no-break space, which YAML takes as a letter",
		"books:\n\ta: {}":               `f.yaml:2: invalid YAML: the line is indented with a tab; use spaces`,
		"title: a\n---\ntitle: b":       `f.yaml:2: a second YAML document starts here; the file must hold one`,
		"extra: &a [*a]":                `f.yaml:1: the document nests deeper than the limit of 100 levels`,
		"extra: .inf":                   `f.yaml:1: ".inf" cannot be written as JSON`,
		"count: x\nopen: true\nwait: y": "f.yaml:1: \"count\" must be a whole number, not \"x\"\nf.yaml:3: \"wait\" must be a duration with a unit, such as 30s, not \"y\"",
	} {
		_, _, err := decodeShelf(text)
		assert.EqualError(t, err, want)
	}
}

func TestDecode_NamesTheLineOfASyntaxError(t *testing.T) {
	const start = "# shelf\ntitle: a\nbooks:\n  one:\n"
	for text, line := range map[string]int{
		"    a: 1\n   b: 2\n":                  6,
		"    a: 1\n    b: 2\n    - c\n":        7,
		"    a: [1, 2\n    b: 2\n":             5,
		"    a: [1,\n      [2] 3]\n":           6,
		"    a: \"open\n    b: 2\n\n":          5,
		"    a: 1\n    b: 'it's'\n":            6,
		"    a: 1\n    b 2\n    c: 3\n":        6,
		"    a: 1\n    b: {c: r[bot]}\n":       6,
		"    a: 1\n    b: *nowhere\n":          6,
		"    a: 1\n    b: caf\xe9\n    c: 3\n": 6,
		"    a: 1\n    b: \x1b\n":              6,
		"    a: b\n\tc: d\n":                   6,
	} {
		_, _, err := decodeShelf(start + text)
		assert.ErrorContains(t, err, fmt.Sprintf("f.yaml:%d: invalid YAML", line), text)
	}
}

func TestDecode_RefusesWhatIsPastALimit(t *testing.T) {
	for want, text := range map[string]string{
		"limit of 32 MiB":        "title: " + strings.Repeat("a", MaxBytes),
		"limit of 500000 commas": "extra: [" + strings.Repeat("a,", maxNodes/2) + "]",
		"dashes and brackets":    "extra:\n" + strings.Repeat("-\ta\n", maxNodes/2),
		"limit of 100 levels":    "extra: " + strings.Repeat("[", 101) + strings.Repeat("]", 101),
	} {
		_, _, err := decodeShelf(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestDecode_RefusesAliasesThatMultiply(t *testing.T) {
	text := "extra:\n  a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("  a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	_, _, err := decodeShelf(text)
	assert.ErrorContains(t, err, "expands to more than the limit")
}

func TestErrorf_FindsTheLineOfAFieldOrItsParent(t *testing.T) {
	s, doc, err := decodeShelf("tags:\n  - a\n  - b\nbooks:\n  one:\n    author: ann\n")
	require.NoError(t, err)
	doc.Errorf(&s.Books[0].Author, "author")
	doc.Errorf(&s.Books[0].Pages, "pages")
	doc.Errorf(&s.Tags[1], "tag")
	assert.EqualError(t, doc.Err(), "f.yaml:3: tag\nf.yaml:5: pages\nf.yaml:6: author")
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"", "title: a", "books: {a: {<<: [{pages: 1}]}}", "extra: &a [*a]", "? [a]\n: b", "---\n---"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, _, err := decodeShelf(text); err != nil {
			assert.Regexp(t, `^f\.yaml:\d+: `, err.Error())
		} else if s.Extra != nil {
			assert.True(t, json.Valid(s.Extra))
		}
	})
}
