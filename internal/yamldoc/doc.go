// Package yamldoc decodes YAML into structs strictly, and reports every mistake with its file and line.
//
// Beyond the usual `yaml:"name"` tags:
//   - `yaml:",key"` marks a string field. A slice of such structs is written as a mapping: each
//     mapping key lands in that field, and the order is kept.
//   - `yaml:",value"` marks the only other field of such a struct, which then takes the whole value.
//   - `yaml:",inline"` takes the keys of a struct field as the parent's own.
//   - A slice of scalars also accepts one bare scalar.
//   - A json.RawMessage field takes any YAML value as JSON, keeping key order.
//   - A time.Duration is written with its unit.
//   - A type that implements Shorthand can be written as a scalar instead of a mapping.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/internal/textfile"
)

// Limits on one document.
const (
	MaxBytes = 32 << 20
	maxNodes = 1_000_000 // after aliases are expanded
	maxDepth = 100

	maxReported = 20
)

// Source is YAML text and where it came from.
type Source struct {
	Name string
	// Offset is the number of lines before Data in the named file, for YAML inside an archive.
	Offset int
	Data   []byte
}

// Shorthand is implemented by structs that can also be written as one scalar.
type Shorthand interface {
	SetShorthand(scalar string) error
}

// Doc remembers the line of each decoded value and collects the mistakes found in them.
type Doc struct {
	source   Source
	lines    map[any]int
	blanks   []any
	mistakes []mistake
}

type mistake struct {
	line int
	text string
}

// ReadFile reads a YAML file, refusing one past MaxBytes.
func ReadFile(path string) (Source, error) {
	data, err := textfile.Read(path, MaxBytes)
	return Source{Name: path, Data: data}, err
}

// Decode fills the struct that out points to. An empty document leaves it unchanged.
// The caller can go on to validate the values with the Doc's Errorf and Err.
func Decode(source Source, out any) (*Doc, error) {
	doc := &Doc{source: source, lines: map[any]int{}}
	if root := doc.parse(); root != nil {
		doc.decode(root, reflect.ValueOf(out).Elem(), "the document")
	}
	return doc, doc.Err()
}

// Errorf records a mistake at the line of the decoded field or element that at points to.
// For a field that the document left out, that is the line of its parent.
func (d *Doc) Errorf(at any, format string, args ...any) {
	d.errorAt(d.lines[at], format, args...)
}

// Hint is suggest.Hint, until there are so many mistakes that nobody will see it: it is slow to find.
func (d *Doc) Hint(word string, names []string) string {
	if len(d.mistakes) > 5*maxReported {
		return ""
	}
	return suggest.Hint(word, names)
}

// Position returns "file:line" for the decoded field or element that at points to.
func (d *Doc) Position(at any) string {
	return d.position(d.lines[at])
}

// IsBlank reports whether the field that at points to was written with no value, as in `key: #1`,
// where YAML takes the value for a comment. It does not apply to a struct.
func (d *Doc) IsBlank(at any) bool { return slices.Contains(d.blanks, at) }

// Line returns the line, within the YAML, of the decoded field or element that at points to.
func (d *Doc) Line(at any) int { return d.lines[at] }

// Err returns the mistakes so far, one a line in file order, or nil.
func (d *Doc) Err() error {
	slices.SortStableFunc(d.mistakes, func(a, b mistake) int { return a.line - b.line })
	d.mistakes = slices.Compact(d.mistakes)
	var errs []error
	for _, m := range d.mistakes[:min(len(d.mistakes), maxReported)] {
		errs = append(errs, fmt.Errorf("%s: %s", d.position(m.line), m.text))
	}
	if more := len(d.mistakes) - maxReported; more > 0 {
		errs = append(errs, fmt.Errorf("%s: and %d more mistakes", d.source.Name, more))
	}
	return errors.Join(errs...)
}

func (d *Doc) position(line int) string {
	return fmt.Sprintf("%s:%d", d.source.Name, max(line, 1)+d.source.Offset)
}

func (d *Doc) errorAt(line int, format string, args ...any) {
	d.mistakes = append(d.mistakes, mistake{line, fmt.Sprintf(format, args...)})
}

// parse returns the document's root, or nil if it is empty or was refused.
func (d *Doc) parse() *yaml.Node {
	if !d.smallEnough() {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(d.source.Data))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			if budget := maxNodes; root != nil && !d.withinLimits(root, 0, &budget) {
				return nil
			}
			return root
		case err != nil:
			d.reportSyntax(err)
			return nil
		case isNull(document.Content[0]):
		case root != nil:
			d.errorAt(document.Line, "a second YAML document starts here; the file must hold one")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

// smallEnough comes before parsing, which takes a hundred times the memory of a dense document.
func (d *Doc) smallEnough() bool {
	marks := 0
	for i, c := range d.source.Data {
		switch c {
		case ',', ':', '[', '{':
			marks++
		case '-', '?':
			if next, _ := utf8.DecodeRune(d.source.Data[i+1:]); unicode.IsSpace(next) {
				marks++
			}
		}
	}
	switch {
	case len(d.source.Data) > MaxBytes:
		d.errorAt(0, "the document is larger than the limit of %d MiB", MaxBytes>>20)
	case marks > maxNodes/2:
		d.errorAt(0, "the document has more than the limit of %d commas, colons, dashes and brackets", maxNodes/2)
	default:
		return true
	}
	return false
}

// withinLimits walks the document as decoding will, so that aliases count each time they are used.
func (d *Doc) withinLimits(n *yaml.Node, depth int, budget *int) bool {
	n = resolve(n)
	// A long scalar costs more than one node, or aliases could multiply it without bound.
	if *budget -= 1 + len(n.Value)/64; *budget < 0 {
		d.errorAt(n.Line, "the document expands to more than the limit of %d values; check its aliases", maxNodes)
		return false
	}
	if depth > maxDepth {
		d.errorAt(n.Line, "the document nests deeper than the limit of %d levels", maxDepth)
		return false
	}
	for _, child := range n.Content {
		if !d.withinLimits(child, depth+1, budget) {
			return false
		}
	}
	return true
}
