package shape

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/forgerig/forgerig/internal/jsonsize"
)

// Half of a surrogate pair is for each dialect to refuse or accept.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// parser checks and reads a document in one pass, since a prompt can be megabytes long.
type parser struct {
	*jsontext.Decoder
	text     string
	unquoted []byte
}

// Parse reads a JSON object.
func Parse(data []byte) (*Value, error) {
	if err := jsonsize.Check(data); err != nil {
		return nil, err
	}
	p := parser{Decoder: decoders.Get().(*jsontext.Decoder), text: string(data)}
	defer decoders.Put(p.Decoder)
	p.Reset(bytes.NewBuffer(data), lenient...) // a Buffer is read in place
	root := &Value{}
	if err := p.read(root); err != nil {
		return nil, explain(err)
	}
	if _, err := p.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the JSON value")
	}
	if root.Kind != Object {
		return nil, errors.New("the body is not a JSON object")
	}
	return root, nil
}

func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w at byte %d", syntax.Err, syntax.ByteOffset)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the body is empty")
	}
	return err
}

func (p *parser) read(v *Value) (err error) {
	switch p.PeekKind() {
	case '{':
		v.Kind = Object
		return p.readMembers(v, '}')
	case '[':
		v.Kind = Array
		return p.readMembers(v, ']')
	case '"':
		v.Kind = String
	case '0':
		v.Kind = Integer
	case 't', 'f':
		v.Kind = Boolean
	default:
		v.Kind = Null
	}
	if v.Raw, v.Str, err = p.scalar(); v.Kind == Integer && strings.ContainsAny(v.Raw, ".eE") {
		v.Kind = Number
	}
	return err
}

func (p *parser) readMembers(v *Value, end jsontext.Kind) error {
	if _, err := p.ReadToken(); err != nil {
		return err
	}
	start := p.InputOffset() - 1
	for p.PeekKind() != end {
		member := &Value{index: int32(len(v.members)), parent: v}
		var err error
		if v.Kind == Object {
			_, member.Key, err = p.scalar()
		}
		if err == nil {
			err = p.read(member)
		}
		if err != nil {
			return err
		}
		v.members = append(v.members, member)
	}
	_, err := p.ReadToken()
	v.Raw = p.text[start:p.InputOffset()]
	return err
}

// scalar returns the next value as it is written and, for a string, its text.
func (p *parser) scalar() (raw, text string, err error) {
	value, err := p.ReadValue()
	if err != nil {
		return "", "", err
	}
	end := int(p.InputOffset())
	switch raw = p.text[end-len(value) : end]; {
	case raw[0] != '"':
		return raw, "", nil
	case !strings.Contains(raw, `\`):
		return raw, raw[1 : len(raw)-1], nil
	}
	p.unquoted, _ = jsontext.AppendUnquote(p.unquoted[:0], value) // what is not UTF-8 becomes U+FFFD
	return raw, string(p.unquoted), nil
}
